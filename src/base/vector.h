// A growable array of any type. Zeroed is empty. Growth can fail, and says so.
//
//     typedef VECTOR(int) ints;
//     ints numbers = {0};
//     if (!vector_push(&numbers, 7)) ...
//     vector_free(&numbers);
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdlib.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

#define VECTOR(type)                                                                               \
    struct {                                                                                       \
        type *items;                                                                               \
        size_t count;                                                                              \
        size_t capacity;                                                                           \
    }

// Makes room for `wanted` items in all. The macros evaluate their arguments more than once.
#define vector_reserve(v, wanted)                                                                  \
    ((wanted) <= (v)->capacity ||                                                                  \
     ((v)->items = vector_grow((v)->items, &(v)->capacity, (wanted), sizeof *(v)->items),          \
      (wanted) <= (v)->capacity))

#define vector_push(v, ...)                                                                        \
    (vector_reserve(v, (v)->count + 1) &&                                                          \
     ((v)->items[(v)->count] = (__VA_ARGS__), (v)->count++, true))

#define vector_free(v) (free((v)->items), (v)->items = NULL, (v)->count = (v)->capacity = 0)

// Behind vector_reserve. On failure returns `items` and leaves `capacity` as it was.
void *vector_grow(void *items, size_t *capacity, size_t wanted, size_t item_size);
