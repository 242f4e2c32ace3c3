#include "il/body.h"
#include "il/body_format.h"

#include <stdlib.h>
#include <string.h>

// Widening one branch can push another out of range. Past this many rounds all are widened, so
// that a chain of them cannot take quadratic time.
enum {
    WIDENING_ROUNDS = 8
};

typedef struct {
    const il_body *body;
    il_insertions insertions;
    uint32_t *offsets;
    bool *widened;
} layout;

static il_bytes piece_before(const layout *code, uint32_t index) {
    return code->insertions.before ? code->insertions.before[index] : (il_bytes){0};
}

static bool place_instructions(layout *code) {
    const il_instruction *old = code->body->instructions;
    uint64_t offset = code->insertions.prologue.size;
    for (uint32_t i = 0; i < code->body->count; i++) {
        code->offsets[i] = (uint32_t)offset;
        offset += piece_before(code, i).size + (old[i + 1].offset - old[i].offset);
        offset += code->widened[i] ? 3 : 0;
    }
    code->offsets[code->body->count] = (uint32_t)offset;
    return offset <= IL_MAX_CODE_SIZE;
}

static int64_t distance(const layout *code, uint32_t branch, uint64_t target) {
    return (int64_t)code->offsets[target] - code->offsets[branch + 1];
}

static bool widen_branches(layout *code, bool all) {
    bool changed = false;
    for (uint32_t i = 0; i < code->body->count; i++) {
        const il_instruction *branch = &code->body->instructions[i];
        if (branch->form.flow != FLOW_BRANCH || branch->form.operand_size != 1 || code->widened[i])
            continue;
        int64_t reach = distance(code, i, branch->operand);
        if (all || reach < INT8_MIN || reach > INT8_MAX)
            changed = code->widened[i] = true;
    }
    return changed;
}

static bool lay_out(layout *code) {
    for (unsigned round = 0; place_instructions(code); round++)
        if (!widen_branches(code, round == WIDENING_ROUNDS))
            return true;
    return false;
}

static uint8_t *put_piece(uint8_t *out, il_bytes piece) {
    if (piece.size > 0)
        memcpy(out, piece.data, piece.size);
    return out + piece.size;
}

static uint8_t *put_instruction(uint8_t *out, const layout *code, uint32_t index) {
    const il_instruction *old = &code->body->instructions[index];
    if (old->form.flow == FLOW_BRANCH) {
        uint16_t opcode = code->widened[index] ? il_long_branch(old->opcode) : old->opcode;
        return il_put_instruction(out, opcode, (uint64_t)distance(code, index, old->operand));
    }
    if (old->form.flow != FLOW_SWITCH)
        return il_put_instruction(out, old->opcode, old->operand);
    const uint32_t *cases = &code->body->switches[old->operand];
    out = il_put_instruction(out, OP_SWITCH, cases[0]);
    for (uint32_t c = 1; c <= cases[0]; c++)
        out = il_put(out, (uint64_t)distance(code, index, cases[c]), 4);
    return out;
}

static uint8_t *put_header(uint8_t *out, const il_body *body, uint32_t code_size) {
    // Without locals, init_locals still decides whether localloc clears its memory.
    if (code_size <= TINY_MAX_CODE && body->max_stack == TINY_MAX_STACK && !body->locals &&
        !body->init_locals && !body->clause_count)
        return il_put(out, code_size << 2 | HEADER_TINY, 1);
    unsigned flags = HEADER_FAT | (body->init_locals ? HEADER_INIT_LOCALS : 0) |
                     (body->clause_count ? HEADER_MORE_SECTIONS : 0);
    out = il_put(out, flags | (HEADER_FAT_SIZE / 4) << 12, 2);
    out = il_put(out, body->max_stack, 2);
    out = il_put(out, code_size, 4);
    return il_put(out, body->locals, 4);
}

static bool region_is_small(const layout *code, uint32_t start, uint32_t end) {
    return code->offsets[start] <= UINT16_MAX &&
           code->offsets[end] - code->offsets[start] <= UINT8_MAX;
}

static bool clauses_are_small(const layout *code) {
    const il_body *body = code->body;
    for (const il_clause *c = body->clauses; c < body->clauses + body->clause_count; c++)
        if (!region_is_small(code, c->try_start, c->try_end) ||
            !region_is_small(code, c->handler_start, c->handler_end))
            return false;
    return SECTION_HEADER_SIZE + body->clause_count * CLAUSE_SMALL_SIZE <= SECTION_SMALL_MAX;
}

static uint8_t *put_region(uint8_t *out, const layout *code, bool fat, uint32_t start,
                           uint32_t end) {
    out = il_put(out, code->offsets[start], fat ? 4 : 2);
    return il_put(out, code->offsets[end] - code->offsets[start], fat ? 4 : 1);
}

static uint8_t *put_clauses(uint8_t *out, const layout *code) {
    const il_body *body = code->body;
    bool fat = body->fat_clauses || !clauses_are_small(code);
    uint32_t clause_size = fat ? CLAUSE_FAT_SIZE : CLAUSE_SMALL_SIZE;
    out = il_put(out, SECTION_CLAUSES | (fat ? SECTION_FAT : 0), 1);
    out = il_put(out, SECTION_HEADER_SIZE + body->clause_count * clause_size, 3);
    for (const il_clause *c = body->clauses; c < body->clauses + body->clause_count; c++) {
        out = il_put(out, c->kind, fat ? 4 : 2);
        out = put_region(out, code, fat, c->try_start, c->try_end);
        out = put_region(out, code, fat, c->handler_start, c->handler_end);
        bool filter = c->kind == CLAUSE_FILTER;
        out = il_put(out, filter ? code->offsets[c->type_or_filter] : c->type_or_filter, 4);
    }
    return out;
}

static const char *put_body(layout *code, il_written *written) {
    const il_body *body = code->body;
    size_t section_size = SECTION_HEADER_SIZE + (size_t)body->clause_count * CLAUSE_FAT_SIZE;
    if (!lay_out(code) || section_size > SECTION_FAT_MAX)
        return "it would be larger than 16 MB";
    uint32_t code_size = code->offsets[body->count];
    written->bytes = calloc(1, HEADER_FAT_SIZE + code_size + 3 + section_size);
    if (!written->bytes)
        return IL_OUT_OF_MEMORY;
    uint8_t *out = put_header(written->bytes, body, code_size);
    out = put_piece(out, code->insertions.prologue);
    for (uint32_t i = 0; i < body->count; i++)
        out = put_instruction(put_piece(out, piece_before(code, i)), code, i);
    if (body->clause_count > 0)
        out = put_clauses(out + (4 - code_size % 4) % 4, code);
    written->size = (size_t)(out - written->bytes);
    return NULL;
}

const char *il_body_write(const il_body *body, il_insertions insertions, il_written *out) {
    size_t slots = (size_t)body->count + 1;
    *out = (il_written){.offsets = calloc(slots, sizeof *out->offsets)};
    layout code = {body, insertions, out->offsets, calloc(slots, sizeof *code.widened)};
    const char *problem = code.offsets && code.widened ? put_body(&code, out) : IL_OUT_OF_MEMORY;
    free(code.widened);
    if (problem)
        il_written_free(out);
    return problem;
}

void il_written_free(il_written *written) {
    free(written->bytes);
    free(written->offsets);
    *written = (il_written){0};
}
