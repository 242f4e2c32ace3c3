#include "os/linux/unwind.h"

#include <pthread.h>
#include <sys/auxv.h>

enum {
    WORD = sizeof(uintptr_t),
    SPILL_WORDS = 64,         // for one frame
    TRANSITION_SEARCH = 2048, // words
    LOWEST_CODE = 0x10000,
    LARGEST_FRAME = 64 << 20,
};

uintptr_t own_stack_top(uintptr_t sp) {
    // A thread's descriptor lies above its stack; the first thread's stack ends with the
    // executable's name.
    uintptr_t tops[] = {(uintptr_t)pthread_self(), getauxval(AT_EXECFN)};
    for (int i = 0; i < 2; i++)
        if (tops[i] > sp && tops[i] - sp < (UINT64_C(1) << 32))
            return tops[i];
    return 0;
}

static bool is_on_stack(const os_registers *r, uintptr_t address) {
    return address >= r->sp && address % WORD == 0 &&
           (r->top ? address <= r->top : address - r->sp < LARGEST_FRAME);
}

// The system shows a blocked thread's sp and pc but not its fp, which a native function's
// prologue tells the distance to.
static bool deduce_frame_pointer(os_registers *r, uintptr_t address) {
    const os_image *image = os_image_at(address);
    uintptr_t start = image ? dwarf_function_start(image, address) : 0;
    prologue done = start ? prologue_read(start, address) : (prologue){0};
    uintptr_t fp = r->sp + done.depth - done.fp_depth;
    uintptr_t caller = 0;
    if (!done.has_frame_pointer || !peek_word(fp + WORD, &caller) || !follows_call(caller))
        return false;
    r->fp = fp;
    return true;
}

// A managed method that calls native code keeps the call's sp, return address and fp side by side
// in its frame. They are current if that return address still stands below that sp.
static bool resume_at_native_call(os_registers *r) {
    uintptr_t words[3] = {0};
    for (uintptr_t at = r->sp; at < r->sp + (uintptr_t)TRANSITION_SEARCH * WORD; at += WORD) {
        uintptr_t pushed = 0;
        words[0] = words[1];
        words[1] = words[2];
        if (!peek_word(at, &words[2]))
            return false;
        if (words[0] >= r->sp && words[0] < at && words[2] > at && is_on_stack(r, words[2]) &&
            words[1] >= LOWEST_CODE && peek_word(words[0] - WORD, &pushed) && pushed == words[1]) {
            *r = (os_registers){.sp = words[0], .pc = words[1], .fp = words[2], .top = r->top};
            return true;
        }
    }
    return false;
}

// How many words lie below the first return into native code; SPILL_WORDS if none is that near.
static unsigned find_native_caller(const os_registers *r) {
    uintptr_t word = 0;
    for (unsigned i = 0; i < SPILL_WORDS && peek_word(r->sp + (uintptr_t)i * WORD, &word); i++)
        if (os_image_at(word) && follows_call(word))
            return i;
    return SPILL_WORDS;
}

// Keeps the words that the guess steps over. The guess is the frame pointer, unless that points
// nowhere: then the frame has none, and was called by native code that uses the register otherwise.
static unwind_rule guess_rule(const os_registers *r, os_stack *stack, os_frame *frame) {
    bool has_link = is_on_stack(r, r->fp);
    size_t words = has_link ? (r->fp - r->sp) / WORD : find_native_caller(r);
    unwind_rule rule = FRAME_POINTER_RULE;
    if (!has_link && words < SPILL_WORDS)
        rule = (unwind_rule){RULE_FROM_SP, (words + 1) & 0x7F, 0};
    words = words > SPILL_WORDS ? SPILL_WORDS : words + (has_link && !words);
    if (stack->spill_count + words <= OS_STACK_MAX_SPILL &&
        os_read_memory(r->sp, stack->spill + stack->spill_count, words * WORD)) {
        frame->spilled = words & 0x7F;
        stack->spill_count += (uint32_t)words;
    }
    return rule;
}

static unwind_rule rule_for(const os_frame *frame) {
    unwind_rule rule = rules_find(frame->address);
    uintptr_t index = rule.kind == RULE_UNKNOWN ? images_unwind_index(frame->address) : 0;
    if (index) {
        rule = dwarf_rule(index, frame->address, frame->is_interrupted);
        rules_learn(frame->address, rule);
    }
    return rule;
}

static bool step_out_of_signal(os_registers *r) {
    const greg_t *saved = ((const ucontext_t *)r->sp)->uc_mcontext.gregs;
    return peek_word((uintptr_t)&saved[REG_RIP], &r->pc) &&
           peek_word((uintptr_t)&saved[REG_RBP], &r->fp) &&
           peek_word((uintptr_t)&saved[REG_RSP], &r->sp);
}

static bool step(os_registers *r, unwind_rule rule) {
    if (rule.kind == RULE_SIGNAL)
        return step_out_of_signal(r);
    uintptr_t base = (rule.kind == RULE_FROM_FP ? r->fp : r->sp) + (uintptr_t)rule.offset * WORD;
    uintptr_t pc_at = base - (uintptr_t)(rule.kind == RULE_FAULT ? rule.saved_fp - 1 : 1) * WORD;
    if (base == r->sp || !is_on_stack(r, base) || !peek_word(pc_at, &r->pc) ||
        (rule.saved_fp && !peek_word(base - (uintptr_t)rule.saved_fp * WORD, &r->fp)))
        return false;
    r->sp = base;
    return true;
}

static void walk(os_registers r, bool is_interrupted, os_stack *stack) {
    *stack = (os_stack){.frames = stack->frames, .spill = stack->spill};
    while (r.pc >= LOWEST_CODE && !(r.pc >> 56)) {
        if (stack->count == OS_STACK_MAX_FRAMES) {
            stack->is_truncated = true;
            return;
        }
        os_frame *frame = &stack->frames[stack->count++];
        uintptr_t address = r.pc - !is_interrupted;
        *frame = (os_frame){address & (UINT64_MAX >> 8), 0, is_interrupted, r.fp};
        if (!r.sp)
            break;
        unwind_rule rule = rule_for(frame);
        if (rule.kind == RULE_ROOT)
            return;

        bool needs_fp = rule.kind == RULE_FROM_FP || rule.kind == RULE_UNKNOWN;
        if (needs_fp && !r.fp && !deduce_frame_pointer(&r, address)) {
            uintptr_t sp = r.sp;
            if (!resume_at_native_call(&r))
                break;
            stack->count -= r.sp == sp; // this very frame, now with its fp
            is_interrupted = false;
            continue;
        }
        if (rule.kind == RULE_UNKNOWN)
            rule = guess_rule(&r, stack, frame);
        if (!step(&r, rule))
            break;
        is_interrupted = rule.kind == RULE_SIGNAL || rule.kind == RULE_FAULT;
    }
    stack->is_broken = true;
}

void os_stack_walk(const os_registers *from, os_stack *stack) {
    walk(*from, true, stack);
}

__attribute__((noinline)) void os_stack_walk_here(os_stack *stack) {
    const uintptr_t *frame = __builtin_frame_address(0);
    uintptr_t sp = (uintptr_t)(frame + 2);
    walk((os_registers){frame[1], sp, frame[0], own_stack_top(sp)}, false, stack);
}
