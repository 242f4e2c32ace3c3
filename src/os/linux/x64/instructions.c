// The few x64 instructions that build and take down frames, and the callers they hide.

#include "os/linux/x64/rule.h"

#include <string.h>

enum {
    PROLOGUE_BYTES = 64,
    PUSH = 0x50, // plus the register
    POP = 0x58,
    RBP = 5,
    REX_B = 0x41,
    RET = 0xC3,
};

#define STARTS_WITH(code, bytes) (memcmp(code, bytes, sizeof(bytes) - 1) == 0)

// Copies what is mapped of the code at `address`, and fills the rest with zeros.
static void read_code(uintptr_t address, uint8_t *code, size_t size) {
    memset(code, 0, size);
    os_read_memory(address, code, size);
}

static uint32_t immediate(const uint8_t *code) {
    uint32_t value;
    memcpy(&value, code, sizeof value);
    return value;
}

// Applies one instruction of a prologue, and returns its size; or 0 for any other instruction.
static size_t apply(const uint8_t *code, prologue *done) {
    size_t prefix = code[0] == REX_B;
    if ((code[prefix] & 0xF8) == PUSH) {
        done->depth += WORD;
        if (code[0] == PUSH + RBP)
            done->fp_depth = done->depth;
        return prefix + 1;
    }
    if (STARTS_WITH(code, "\x48\x83\xEC") || STARTS_WITH(code, "\x48\x81\xEC")) { // sub rsp, n
        done->depth += code[1] == 0x83 ? code[3] : immediate(code + 3);
        return code[1] == 0x83 ? 4 : 7;
    }
    size_t sets_fp = STARTS_WITH(code, "\x48\x8B\xEC") || STARTS_WITH(code, "\x48\x89\xE5") ? 3
                     : STARTS_WITH(code, "\x48\x8D\x6C\x24") ? 5 // lea rbp, [rsp + n]
                     : STARTS_WITH(code, "\x48\x8D\xAC\x24") ? 8
                                                             : 0;
    if (sets_fp) {
        done->has_frame_pointer = done->fp_depth != 0;
        return sets_fp;
    }
    // Those that leave the stack alone: endbr64, vzeroupper, and a move between registers.
    if (STARTS_WITH(code, "\xF3\x0F\x1E\xFA"))
        return 4;
    bool is_move = (code[0] & 0xF0) == 0x40 && code[1] == 0x89 && code[2] >= 0xC0;
    return is_move || STARTS_WITH(code, "\xC5\xF8\x77") ? 3 : 0;
}

prologue prologue_read(uintptr_t start, uintptr_t stop) {
    uint8_t code[PROLOGUE_BYTES + 8];
    read_code(start, code, sizeof code);
    prologue done = {0};
    size_t at = 0;
    for (size_t size = 1; size && at < PROLOGUE_BYTES && start + at < stop; at += size)
        size = apply(code + at, &done);
    // A frame of several pages is probed by a call before fp is set.
    done.has_frame_pointer |= done.fp_depth == WORD && start + at < stop;
    return done;
}

bool follows_call(uintptr_t address) {
    uint8_t code[8];
    if (address < 0x10000 || !os_read_memory(address - sizeof code, code, sizeof code))
        return false;
    const uint8_t *end = code + sizeof code;
    for (int size = 2; size <= 7; size++) // FF /2, with its forms of operand
        if (size != 5 && end[-size] == 0xFF && (end[1 - size] & 0x38) == 0x10)
            return true;
    return end[-5] == 0xE8;
}

bool os_stack_is_replacement(uintptr_t start) {
    // mov rax, [rbp]; push rax: it links to the caller of the frame that it takes over.
    uint8_t code[5];
    return start && os_read_memory(start, code, sizeof code) &&
           STARTS_WITH(code, "\x48\x8B\x45\x00\x50");
}

static bool is_jump(const uint8_t *code) {
    code += (code[0] & 0xF0) == 0x40;
    return code[0] == 0xE9 || (code[0] == 0xFF && (code[1] & 0x38) == 0x20);
}

// If only pops are left before the method returns or tail-calls, gives their number; or -1.
static int pops_left(uintptr_t address, uintptr_t start) {
    enum {
        BEFORE = 4
    };
    uint8_t window[BEFORE + 24];
    read_code(address - BEFORE, window, sizeof window);
    const uint8_t *code = window + BEFORE;
    int pops = 0;
    for (; pops < 8 && (code[code[0] == REX_B] & 0xF8) == POP; pops++)
        code += 1 + (code[0] == REX_B);
    bool is_after_teardown = address - start >= BEFORE &&
                             ((code[-1] & 0xF8) == POP || STARTS_WITH(code - 4, "\x48\x83\xC4"));
    // A jump within the method can follow a byte that only looks like a pop.
    bool stays = code[0] == 0xE9 && !pops && immediate(code + 1) + 0x4000 < 0x8000;
    return code[0] == RET || (is_after_teardown && is_jump(code) && !stays) ? pops : -1;
}

static unwind_rule method_rule(uintptr_t address, uintptr_t start, bool is_interrupted,
                               bool is_replaced) {
    if (!start)
        return FRAME_POINTER_RULE;
    prologue done = prologue_read(start, address);
    bool is_framed = done.has_frame_pointer || os_stack_is_replacement(start);
    int pops = is_interrupted ? pops_left(address, start) : -1;
    if (pops == 0 || (pops > 0 && !is_framed))
        return (unwind_rule){RULE_FROM_SP, (unsigned)(pops + 1) & 0xF, 0};
    // Under its replacement, a frame's fp already holds the caller's.
    if (is_framed && !is_replaced)
        return FRAME_POINTER_RULE;
    return (unwind_rule){RULE_FROM_SP, (done.depth / WORD + 1) & 0x1FFFFF, is_framed ? 2 : 0};
}

// A stub pushes a word or two at most before it jumps on.
static unwind_rule stub_rule(const uintptr_t *words, size_t count, const os_code_map *code) {
    for (unsigned i = 0; i < count && i < 3; i++)
        if (is_return_address(words[i], code))
            return (unwind_rule){RULE_FROM_SP, (i + 1) & 3, 0};
    return FRAME_POINTER_RULE;
}

size_t os_stack_recover(const os_frame *frame, const uintptr_t *spill, bool is_replaced,
                        const os_code_map *code, uintptr_t *callers, size_t max) {
    uintptr_t address = frame->address;
    bool is_interrupted = frame->is_interrupted;
    size_t left = frame->spilled;
    size_t count = 0;
    while (count < max) {
        os_code known = code->lookup(code->context, address);
        unwind_rule rule = FRAME_POINTER_RULE;
        if (known.kind == OS_CODE_METHOD)
            rule = method_rule(address, known.start, is_interrupted, is_replaced);
        else if (known.kind == OS_CODE_STUB && is_interrupted)
            rule = stub_rule(spill, left, code);
        else if (known.kind == OS_CODE_NATIVE)
            rule = (rule_word){.packed = native_rule(address, is_interrupted)}.rule;
        if (known.start && !known.may_unload)
            rules_learn(address, (rule_word){rule}.packed);

        if (rule.kind != RULE_FROM_SP || !rule.offset || rule.offset > left ||
            !is_return_address(spill[rule.offset - 1], code))
            break;
        address = spill[rule.offset - 1] - 1;
        callers[count++] = address;
        spill += rule.offset;
        left -= rule.offset;
        is_interrupted = is_replaced = false;
    }
    return count;
}
