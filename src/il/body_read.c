#include "il/body.h"
#include "il/body_format.h"

#include <stdlib.h>

#define CUT_SHORT "its body is cut short"

uint32_t il_body_index_at(const il_body *body, uint64_t offset) {
    uint32_t low = 0;
    for (uint32_t high = body->count; low < high;) {
        uint32_t middle = low + (high - low) / 2;
        if (body->instructions[middle].offset < offset)
            low = middle + 1;
        else
            high = middle;
    }
    return body->instructions[low].offset == offset ? low : UINT32_MAX;
}

static const char *read_header(il_body *body, il_cursor *in, il_bytes *code, bool *more) {
    unsigned first = il_u8(in);
    size_t size = first >> 2;
    body->max_stack = TINY_MAX_STACK;
    if ((first & HEADER_FORMAT) == HEADER_FAT) {
        size_t header_size = (size_t)(il_u8(in) >> 4) * 4;
        body->max_stack = il_u16(in);
        size = il_u32(in);
        body->locals = il_u32(in);
        body->init_locals = first & HEADER_INIT_LOCALS;
        *more = first & HEADER_MORE_SECTIONS;
        if (header_size != HEADER_FAT_SIZE)
            return "its header is of an unknown size";
    } else if ((first & HEADER_FORMAT) != HEADER_TINY) {
        return "its header is of an unknown kind";
    }
    if (size > IL_MAX_CODE_SIZE)
        return "its code is larger than 16 MB";
    *code = il_take(in, size);
    return in->failed || size == 0 ? CUT_SHORT : NULL;
}

// Branch operands are left as they are in the code, relative to the next instruction.
static const char *read_instructions(il_body *body, il_bytes code) {
    il_cursor in = il_cursor_at(code, 0);
    uint32_t switch_words = 0;
    while (il_remaining(&in) > 0) {
        il_instruction *next = &body->instructions[body->count++];
        next->offset = (uint32_t)in.position;
        next->opcode = il_u8(&in);
        if (next->opcode == OP_TWO_BYTES)
            next->opcode = (uint16_t)(OP_TWO_BYTES << 8 | il_u8(&in));
        next->form = il_form_of(next->opcode);
        if (next->form.flow == FLOW_INVALID)
            return "it has an unknown opcode";
        next->operand = il_read(&in, next->form.operand_size);
        if (next->form.flow != FLOW_SWITCH)
            continue;
        uint64_t cases = next->operand;
        if (in.failed || cases > il_remaining(&in) / 4)
            return CUT_SHORT;
        next->operand = switch_words;
        body->switches[switch_words++] = (uint32_t)cases;
        while (cases-- > 0)
            body->switches[switch_words++] = il_u32(&in);
    }
    body->instructions[body->count] = (il_instruction){.offset = (uint32_t)code.size};
    bool ends_in_prefix =
        body->count > 0 && body->instructions[body->count - 1].form.flow == FLOW_PREFIX;
    return in.failed || ends_in_prefix ? CUT_SHORT : NULL;
}

static bool is_target(const il_body *body, uint32_t index) {
    return index < body->count &&
           (index == 0 || body->instructions[index - 1].form.flow != FLOW_PREFIX);
}

static bool resolve_branch(il_body *body, il_instruction *branch) {
    int64_t base = branch[1].offset;
    if (branch->form.flow == FLOW_BRANCH) {
        int64_t distance = (int32_t)branch->operand;
        if (branch->form.operand_size == 1 && distance > INT8_MAX)
            distance -= 256;
        branch->operand = il_body_index_at(body, (uint64_t)(base + distance));
        return is_target(body, (uint32_t)branch->operand);
    }
    uint32_t *cases = &body->switches[branch->operand];
    for (uint32_t c = 1; c <= cases[0]; c++) {
        cases[c] = il_body_index_at(body, (uint64_t)(base + (int32_t)cases[c]));
        if (!is_target(body, cases[c]))
            return false;
    }
    return true;
}

static const char *resolve_branches(il_body *body) {
    for (uint32_t i = 0; i < body->count; i++) {
        il_instruction *branch = &body->instructions[i];
        if ((branch->form.flow == FLOW_BRANCH || branch->form.flow == FLOW_SWITCH) &&
            !resolve_branch(body, branch))
            return "it branches to where no instruction starts";
    }
    return NULL;
}

static bool read_region(const il_body *body, il_cursor *in, bool fat, uint32_t *start,
                        uint32_t *end) {
    uint64_t offset = il_read(in, fat ? 4 : 2);
    *start = il_body_index_at(body, offset);
    *end = il_body_index_at(body, offset + il_read(in, fat ? 4 : 1));
    return is_target(body, *start) && (*end == body->count || is_target(body, *end));
}

static bool read_clause(const il_body *body, il_cursor *in, bool fat, il_clause *clause) {
    clause->kind = (uint32_t)il_read(in, fat ? 4 : 2);
    if (!read_region(body, in, fat, &clause->try_start, &clause->try_end) ||
        !read_region(body, in, fat, &clause->handler_start, &clause->handler_end))
        return false;
    clause->type_or_filter = il_u32(in);
    if (clause->kind != CLAUSE_FILTER)
        return clause->kind == CLAUSE_CATCH || clause->kind == CLAUSE_FINALLY ||
               clause->kind == CLAUSE_FAULT;
    clause->type_or_filter = il_body_index_at(body, clause->type_or_filter);
    return is_target(body, clause->type_or_filter);
}

// The runtime reads one section of clauses and compilers write no other, so more are refused.
static const char *read_clauses(il_body *body, il_cursor *in) {
    il_align(in);
    unsigned flags = il_u8(in);
    bool fat = body->fat_clauses = flags & SECTION_FAT;
    uint32_t size = (uint32_t)il_read(in, 3) & (fat ? SECTION_FAT_MAX : SECTION_SMALL_MAX);
    // Old compilers leave the section's header out of its size; the division serves both.
    size_t clause_size = fat ? CLAUSE_FAT_SIZE : CLAUSE_SMALL_SIZE;
    size_t count = size / clause_size;
    if (in->failed || count > il_remaining(in) / clause_size)
        return CUT_SHORT;
    if ((flags & SECTION_KIND) != SECTION_CLAUSES || flags & SECTION_MORE)
        return "it has a section of an unknown kind";
    body->clauses = malloc((count + 1) * sizeof *body->clauses);
    if (!body->clauses)
        return IL_OUT_OF_MEMORY;
    while (body->clause_count < count)
        if (!read_clause(body, in, fat, &body->clauses[body->clause_count++]))
            return "it has a damaged exception clause";
    return NULL;
}

static const char *read_code(il_body *body, il_bytes code) {
    body->instructions = malloc((code.size + 1) * sizeof *body->instructions);
    body->switches = malloc((code.size / 4 + 1) * sizeof *body->switches);
    if (!body->instructions || !body->switches)
        return IL_OUT_OF_MEMORY;
    const char *problem = read_instructions(body, code);
    return problem ? problem : resolve_branches(body);
}

const char *il_body_read(il_body *body, il_bytes bytes) {
    *body = (il_body){0};
    il_cursor in = il_cursor_at(bytes, 0);
    il_bytes code = {0};
    bool more = false;
    const char *problem = read_header(body, &in, &code, &more);
    if (!problem)
        problem = read_code(body, code);
    if (!problem && more)
        problem = read_clauses(body, &in);
    if (problem)
        il_body_free(body);
    return problem;
}

void il_body_free(il_body *body) {
    free(body->instructions);
    free(body->switches);
    free(body->clauses);
    *body = (il_body){0};
}
