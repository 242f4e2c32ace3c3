#include "il/calls.h"

#include "base/vector.h"

enum {
    OP_CALLVIRT = 0x6f,
    OP_NEWOBJ = 0x73,
    OP_BOX = 0x8c,
    OP_NEWARR = 0x8d,
};

static const struct {
    uint16_t first, last;
} stores[] = {
    {0x0a, 0x0d},     // stloc.0 to stloc.3
    {0x10, 0x10},     // starg.s
    {0x13, 0x13},     // stloc.s
    {0x26, 0x26},     // pop
    {0x51, 0x57},     // stind.ref to stind.r8
    {0x7d, 0x7d},     // stfld
    {0x80, 0x81},     // stsfld, stobj
    {0x9b, 0xa2},     // stelem.i to stelem.ref
    {0xa4, 0xa4},     // stelem
    {0xdf, 0xdf},     // stind.i
    {0xfe0b, 0xfe0b}, // starg
    {0xfe0e, 0xfe0e}, // stloc
    {0xfe15, 0xfe15}, // initobj
};

static bool is_call(const il_instruction *instruction) {
    uint16_t opcode = instruction->opcode;
    return opcode == OP_CALL || opcode == OP_CALLI || opcode == OP_CALLVIRT || opcode == OP_NEWOBJ;
}

static bool ends_statement(const il_instruction *instruction) {
    for (size_t i = 0; i < COUNT_OF(stores); i++)
        if (instruction->opcode >= stores[i].first && instruction->opcode <= stores[i].last)
            return true;
    il_flow flow = instruction->form.flow;
    return flow == FLOW_BRANCH || flow == FLOW_SWITCH || flow == FLOW_END;
}

uint32_t il_count_calls(const il_body *body) {
    uint32_t calls = 0;
    for (uint32_t i = 0; i < body->count; i++)
        calls += is_call(&body->instructions[i]);
    return calls;
}

bool il_statement_calls(const il_body *body, uint32_t offset) {
    uint32_t i = il_body_index_at(body, offset);
    for (; i < body->count && !ends_statement(&body->instructions[i]); i++)
        if (is_call(&body->instructions[i]))
            return true;
    return false;
}

uint32_t il_count_allocations(const il_body *body, uint32_t *only) {
    uint32_t count = 0;
    *only = IL_NO_OFFSET;
    for (uint32_t i = 0; i < body->count; i++) {
        uint16_t opcode = body->instructions[i].opcode;
        if (opcode == OP_NEWOBJ || opcode == OP_NEWARR || opcode == OP_BOX)
            *only = count++ ? IL_NO_OFFSET : body->instructions[i].offset;
    }
    return count;
}

uint32_t il_only_call(const il_body *body, uint32_t token) {
    uint32_t offset = IL_NO_OFFSET;
    for (uint32_t i = 0; i < body->count; i++) {
        if (!is_call(&body->instructions[i]) || body->instructions[i].operand != token)
            continue;
        if (offset != IL_NO_OFFSET)
            return IL_NO_OFFSET;
        offset = body->instructions[i].offset;
    }
    return offset;
}
