// A profile's samples in the order in which a viewer lays them out.
#pragma once

#include "export/export.h"

// Samples that followed each other on one thread with one stack.
typedef struct {
    uint64_t start_ns;
    uint64_t weight;
    uint32_t thread;
    uint32_t stack;
} sequence_step;

typedef VECTOR(sequence_step) sequence;

// By thread, then by time. When the weights are times, a thread's steps do not overlap. Calls are
// recorded as sums, so they are laid end to end in the order of the call tree. The caller frees it.
sequence sequence_build(const profile *p, const measure *m);
