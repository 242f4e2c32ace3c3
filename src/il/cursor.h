// Bounded reading of the little-endian and compressed integers of ECMA-335.
//
// Nothing in src/il trusts its input. A read past the end yields zero and marks the cursor as
// failed for good, so a parser reads a whole structure and checks once.
//
// Functions of this folder that can refuse their input return the reason, a static string, or
// NULL when they succeed.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// Bytes that someone else owns. `data` is NULL when there are none to be had.
typedef struct {
    const uint8_t *data;
    size_t size;
} il_bytes;

typedef struct {
    il_bytes bytes;
    size_t position;
    bool failed;
} il_cursor;

#define IL_OUT_OF_MEMORY "out of memory"

// The `size` bytes at `offset`, or no bytes when they do not all lie inside.
il_bytes il_slice(il_bytes bytes, size_t offset, size_t size);

il_cursor il_cursor_at(il_bytes bytes, size_t position);
size_t il_remaining(const il_cursor *cursor);
il_bytes il_take(il_cursor *cursor, size_t size);

// Skips to the next multiple of four bytes.
void il_align(il_cursor *cursor);

// An unsigned integer of `width` bytes, at most eight.
uint64_t il_read(il_cursor *cursor, size_t width);
uint8_t il_u8(il_cursor *cursor);
uint16_t il_u16(il_cursor *cursor);
uint32_t il_u32(il_cursor *cursor);

uint32_t il_compressed(il_cursor *cursor);
int32_t il_compressed_signed(il_cursor *cursor);

// A string ended by a zero byte, or NULL.
const char *il_string(il_cursor *cursor);

// These two write at `out`, which has room, and return the byte after.
uint8_t *il_put(uint8_t *out, uint64_t value, size_t width);
uint8_t *il_put_compressed(uint8_t *out, uint32_t value); // at most four bytes
