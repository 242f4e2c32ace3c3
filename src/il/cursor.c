#include "il/cursor.h"

#include <string.h>

il_bytes il_slice(il_bytes bytes, size_t offset, size_t size) {
    if (!bytes.data || offset > bytes.size || size > bytes.size - offset)
        return (il_bytes){0};
    return (il_bytes){bytes.data + offset, size};
}

il_cursor il_cursor_at(il_bytes bytes, size_t position) {
    return (il_cursor){bytes, position, !bytes.data || position > bytes.size};
}

size_t il_remaining(const il_cursor *cursor) {
    return cursor->failed ? 0 : cursor->bytes.size - cursor->position;
}

il_bytes il_take(il_cursor *cursor, size_t size) {
    il_bytes taken = il_slice(cursor->bytes, cursor->position, size);
    if (cursor->failed || !taken.data) {
        cursor->failed = true;
        return (il_bytes){0};
    }
    cursor->position += size;
    return taken;
}

void il_align(il_cursor *cursor) {
    il_take(cursor, (4 - cursor->position % 4) % 4);
}

uint64_t il_read(il_cursor *cursor, size_t width) {
    il_bytes taken = il_take(cursor, width);
    uint64_t value = 0;
    for (size_t i = 0; i < taken.size; i++)
        value |= (uint64_t)taken.data[i] << (8 * i);
    return value;
}

uint8_t il_u8(il_cursor *cursor) {
    return (uint8_t)il_read(cursor, 1);
}

uint16_t il_u16(il_cursor *cursor) {
    return (uint16_t)il_read(cursor, 2);
}

uint32_t il_u32(il_cursor *cursor) {
    return (uint32_t)il_read(cursor, 4);
}

// The first byte's high bits choose a big-endian value of 7, 14 or 29 bits.
static uint32_t read_compressed(il_cursor *cursor, unsigned *bits) {
    uint32_t first = il_u8(cursor);
    *bits = first < 0x80 ? 7 : first < 0xc0 ? 14 : 29;
    if (first >= 0xe0)
        cursor->failed = true;
    uint32_t value = first;
    for (unsigned more = *bits / 8; more > 0; more--)
        value = value << 8 | il_u8(cursor);
    return cursor->failed ? 0 : value & ((1U << *bits) - 1);
}

uint32_t il_compressed(il_cursor *cursor) {
    unsigned bits;
    return read_compressed(cursor, &bits);
}

// Two's complement, rotated left so that the sign is the lowest bit.
int32_t il_compressed_signed(il_cursor *cursor) {
    unsigned bits;
    uint32_t rotated = read_compressed(cursor, &bits);
    return (int32_t)(rotated >> 1) - (int32_t)((rotated & 1) << (bits - 1));
}

const char *il_string(il_cursor *cursor) {
    size_t room = il_remaining(cursor);
    const uint8_t *start = room ? cursor->bytes.data + cursor->position : NULL;
    const uint8_t *end = start ? memchr(start, 0, room) : NULL;
    return (const char *)il_take(cursor, end ? (size_t)(end - start) + 1 : room + 1).data;
}

uint8_t *il_put(uint8_t *out, uint64_t value, size_t width) {
    for (size_t i = 0; i < width; i++)
        out[i] = (uint8_t)(value >> (8 * i));
    return out + width;
}

uint8_t *il_put_compressed(uint8_t *out, uint32_t value) {
    size_t width = value < 0x80 ? 1 : value < 0x4000 ? 2 : 4;
    uint32_t marked = value | (width == 1 ? 0 : width == 2 ? 0x8000 : 0xc0000000);
    for (size_t i = 0; i < width; i++)
        out[i] = (uint8_t)(marked >> (8 * (width - 1 - i)));
    return out + width;
}
