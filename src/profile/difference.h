// Two profiles compared by method, and the rule that tells a regression from noise.
// docs/diff.md explains the rule.
#pragma once

#include "profile/measure.h"

// Names belong to the profiles.
typedef struct {
    const char *method;
    const char *module;
    uint64_t before; // self
    uint64_t after;
    uint64_t before_total; // with callees
    uint64_t after_total;
    uint64_t noise;   // a change in self this small may be chance
    bool significant; // the change in self is larger
    bool failed;      // the gate fails on it
} difference_row;

typedef struct {
    const measure *measure;
    difference_row whole;        // all samples; it has no method
    VECTOR(difference_row) rows; // failures first, then the largest change in self
    uint32_t *before_rows;       // by method id, its row, or DIFFERENCE_NO_ROW
    uint32_t *after_rows;
    bool failed;
} difference;

#define DIFFERENCE_NO_ROW UINT32_MAX

// Refuses profiles of unlike modes. `fail_above` is a percentage, or negative for no gate.
bool difference_find(const profile *before, const profile *after, const measure *m,
                     double fail_above, difference *d, failure *why);

void difference_free(difference *d);
