#include "base/buffer.h"

#include "base/vector.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

bool buffer_reserve(buffer *b, size_t more) {
    if (b->failed || more >= SIZE_MAX - b->size) {
        b->failed = true;
    } else if (b->size + more >= b->capacity) {
        b->data = vector_grow(b->data, &b->capacity, b->size + more + 1, 1);
        b->failed = b->size + more >= b->capacity;
    }
    return !b->failed;
}

void buffer_add(buffer *b, const void *bytes, size_t size) {
    if (!buffer_reserve(b, size))
        return;
    if (size)
        memcpy(b->data + b->size, bytes, size);
    b->size += size;
    b->data[b->size] = 0;
}

void buffer_add_text(buffer *b, const char *text) {
    buffer_add(b, text, strlen(text));
}

void buffer_format(buffer *b, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    int size = vsnprintf(NULL, 0, format, arguments);
    va_end(arguments);
    if (size < 0 || !buffer_reserve(b, (size_t)size))
        return;
    va_start(arguments, format);
    b->size += (size_t)vsnprintf(b->data + b->size, (size_t)size + 1, format, arguments);
    va_end(arguments);
}

static uint32_t unit_at(const uint8_t *units, size_t index) {
    return units[index * 2] | (uint32_t)units[index * 2 + 1] << 8;
}

// Not iconv: that loads converter modules into the profiled process, and slim images lack them.
void buffer_add_utf16(buffer *b, const void *units, size_t count) {
    static const uint8_t lead[] = {0x00, 0xC0, 0xE0, 0xF0};
    for (size_t i = 0; i < count && unit_at(units, i); i++) {
        uint32_t point = unit_at(units, i);
        if (point >> 10 == 0x36 && i + 1 < count && unit_at(units, i + 1) >> 10 == 0x37)
            point = 0x10000 + ((point & 0x3FF) << 10 | (unit_at(units, ++i) & 0x3FF));
        else if (point >> 11 == 0x1B)
            point = 0xFFFD;
        unsigned trailing = (point >= 0x80) + (point >= 0x800) + (point >= 0x10000);
        uint8_t bytes[4] = {(uint8_t)(lead[trailing] | point >> 6 * trailing)};
        for (unsigned n = 1; n <= trailing; n++)
            bytes[n] = 0x80 | (point >> 6 * (trailing - n) & 0x3F);
        buffer_add(b, bytes, trailing + 1);
    }
}

void buffer_truncate(buffer *b, size_t size) {
    if (size < b->size) {
        b->size = size;
        b->data[size] = 0;
    }
}

const char *buffer_text(const buffer *b) {
    return b->size ? b->data : "";
}

char *buffer_take(buffer *b) {
    buffer_add(b, "", 0);
    char *text = b->data;
    if (b->failed) {
        free(text);
        text = NULL;
    }
    *b = (buffer){0};
    return text;
}

void buffer_free(buffer *b) {
    free(b->data);
    *b = (buffer){0};
}
