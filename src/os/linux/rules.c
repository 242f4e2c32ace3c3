#include "os/linux/unwind.h"

#include <stdatomic.h>
#include <string.h>

enum {
    INDEX_BITS = 16,
    SLOTS = 1 << INDEX_BITS,
};

// A slot is one word, so that any thread may read or write it at any time: the address's high bits,
// and the rule. The slot's index gives the low bits.
static _Atomic uint64_t slots[SLOTS];

static _Atomic uint64_t *slot_of(uintptr_t address) {
    return &slots[(address ^ (address >> INDEX_BITS) * 0x9E37) % SLOTS];
}

unwind_rule rules_find(uintptr_t address) {
    uint64_t slot = atomic_load_explicit(slot_of(address), memory_order_relaxed);
    uint32_t bits = slot >> 32 == address >> INDEX_BITS ? (uint32_t)slot : 0;
    unwind_rule rule;
    memcpy(&rule, &bits, sizeof rule);
    return rule;
}

void rules_learn(uintptr_t address, unwind_rule rule) {
    uint32_t bits;
    memcpy(&bits, &rule, sizeof bits);
    if (address >> INDEX_BITS <= UINT32_MAX)
        atomic_store_explicit(slot_of(address), address >> INDEX_BITS << 32 | bits,
                              memory_order_relaxed);
}

void rules_forget(void) {
    for (size_t i = 0; i < SLOTS; i++)
        if (atomic_load_explicit(&slots[i], memory_order_relaxed))
            atomic_store_explicit(&slots[i], 0, memory_order_relaxed);
}
