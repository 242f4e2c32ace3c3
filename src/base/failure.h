// Why something failed, in words for the user: what failed, on what, and what to do.
#pragma once

#include <stdbool.h>

typedef struct {
    char message[1024];
} failure;

// Sets the message, which the arguments may refer to. `f` may be NULL.
void failure_set(failure *f, const char *format, ...) __attribute__((format(printf, 2, 3)));

// The same as an expression that is false: `return fail(why, "cannot read %s", path);`
#define fail(f, ...) (failure_set(f, __VA_ARGS__), false)
