#include "base/vector.h"

#include <stdint.h>

void *vector_grow(void *items, size_t *capacity, size_t wanted, size_t item_size) {
    size_t grown = *capacity + *capacity / 2 + 8;
    if (grown < wanted)
        grown = wanted;
    void *moved = grown <= SIZE_MAX / item_size ? realloc(items, grown * item_size) : NULL;
    if (!moved)
        return items;
    *capacity = grown;
    return moved;
}
