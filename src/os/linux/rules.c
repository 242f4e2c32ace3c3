#include "os/linux/unwind.h"

#include <stdatomic.h>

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

packed_rule rules_find(uintptr_t address) {
    uint64_t slot = atomic_load_explicit(slot_of(address), memory_order_relaxed);
    return slot >> 32 == address >> INDEX_BITS ? (packed_rule)slot : 0;
}

void rules_learn(uintptr_t address, packed_rule rule) {
    if (address >> INDEX_BITS <= UINT32_MAX)
        atomic_store_explicit(slot_of(address), address >> INDEX_BITS << 32 | rule,
                              memory_order_relaxed);
}

void rules_forget(void) {
    for (size_t i = 0; i < SLOTS; i++)
        if (atomic_load_explicit(&slots[i], memory_order_relaxed))
            atomic_store_explicit(&slots[i], 0, memory_order_relaxed);
}
