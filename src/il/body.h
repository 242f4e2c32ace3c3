// A method body (ECMA-335, partition II, 25.4) as a list of instructions. Branches and exception
// clauses name instructions by index, so code can be inserted without touching them.
#pragma once

#include "il/cursor.h"
#include "il/opcodes.h"

enum {
    IL_MAX_CODE_SIZE = 16 << 20
};

typedef struct {
    // Of a branch: its target. Of a switch: where its count, then its targets, lie in `switches`.
    uint64_t operand;
    uint32_t offset; // where it was read
    uint16_t opcode;
    il_opcode_form form;
} il_instruction;

typedef enum {
    CLAUSE_CATCH = 0,
    CLAUSE_FILTER = 1,
    CLAUSE_FINALLY = 2,
    CLAUSE_FAULT = 4,
} il_clause_kind;

// An end is the instruction after the last.
typedef struct {
    uint32_t kind;
    uint32_t try_start, try_end;
    uint32_t handler_start, handler_end;
    uint32_t type_or_filter; // the token of the type caught, or the filter's first instruction
} il_clause;

typedef struct {
    il_instruction *instructions; // one more than `count`, whose offset is the size of the code
    uint32_t count;
    uint32_t *switches;
    il_clause *clauses;
    uint32_t clause_count;
    uint32_t locals; // the token of the locals' signature, or 0
    uint16_t max_stack;
    bool init_locals;
    bool fat_clauses; // as they were read; the writer never narrows anything
} il_body;

// `bytes` may go on past the body. On failure there is nothing to free.
const char *il_body_read(il_body *body, il_bytes bytes);
void il_body_free(il_body *body);

// The instruction at an offset: `count` at the end of the code, UINT32_MAX inside an instruction.
uint32_t il_body_index_at(const il_body *body, uint64_t offset);

// Code to insert. Each piece leaves the stack as it found it and branches only within itself.
typedef struct {
    il_bytes prologue; // runs once on entry, outside every protected region
    // NULL, or a piece for each instruction, which takes the instruction's place as a branch
    // target and as the start or end of a region.
    const il_bytes *before;
} il_insertions;

typedef struct {
    uint8_t *bytes;
    size_t size;
    uint32_t *offsets; // for each instruction and the end: its new offset, or its piece's
} il_written;

// Widens the short branches and clauses that no longer fit. On failure there is nothing to free.
const char *il_body_write(const il_body *body, il_insertions insertions, il_written *out);
void il_written_free(il_written *written);
