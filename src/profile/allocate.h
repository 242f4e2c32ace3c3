// Memory for the commands, which have nothing better to do without it than to say so and exit.
// Never for the agent.
#pragma once

#include "base/vector.h"

#include <stdarg.h>

_Noreturn void allocation_failed(void);

// For any call that is false or NULL when out of memory: `allocated(map_put(&m, key, value))`.
#define allocated(result) ((result) ? (void)0 : allocation_failed())

#define vector_add(v, ...) allocated(vector_push(v, __VA_ARGS__))

// Zeroed, and never NULL.
void *allocate(size_t count, size_t size) __attribute__((returns_nonnull));
char *allocate_text(const char *format, ...) __attribute__((format(printf, 1, 2), returns_nonnull));
char *allocate_text_list(const char *format, va_list arguments)
    __attribute__((format(printf, 1, 0), returns_nonnull));
