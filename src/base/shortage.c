#include "base/shortage.h"

#include <stdatomic.h>

static _Atomic uint64_t refusals;

void *shortage_check(void *block) {
    if (!block)
        refusals++;
    return block;
}

uint64_t shortage_count(void) {
    return refusals;
}
