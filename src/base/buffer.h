// Growing text or bytes. Zeroed is empty. Running out of memory sets `failed` and makes later
// appends do nothing, so a caller checks once, at the end.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct {
    char *data; // ends with a NUL that `size` does not count
    size_t size;
    size_t capacity;
    bool failed;
} buffer;

// Makes room for `more` bytes after `size`.
bool buffer_reserve(buffer *b, size_t more);

void buffer_add(buffer *b, const void *bytes, size_t size);
void buffer_add_text(buffer *b, const char *text);
void buffer_format(buffer *b, const char *format, ...) __attribute__((format(printf, 2, 3)));

// Appends UTF-16 as UTF-8, up to `count` units or a NUL. A lone surrogate becomes U+FFFD.
// `units` need not be aligned.
void buffer_add_utf16(buffer *b, const void *units, size_t count);

// Cuts the contents to their first `size` bytes.
void buffer_truncate(buffer *b, size_t size);

// The contents; never NULL.
const char *buffer_text(const buffer *b);

// Hands the contents to the caller to free, and leaves the buffer empty. NULL if it had failed.
char *buffer_take(buffer *b);

void buffer_free(buffer *b);
