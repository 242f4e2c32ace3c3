// The records of `--mode timeline` that are not samples. docs/timeline.md gives their fields.
#pragma once

#include "recording/format.h"

enum {
    RECORD_COMPILATION = RECORD_TIMELINE_BASE,
    RECORD_OPEN_WAIT,
};

// Numbered as the runtime numbers them in its events.
typedef enum {
    TIER_UNKNOWN,
    TIER_MINIMAL, // unoptimized for good, as in a Debug build
    TIER_FULL,    // optimized at once, outside tiering
    TIER_0,
    TIER_1,
    TIER_1_OSR, // replaces a tier 0 frame in the middle of a loop
    TIER_0_INSTRUMENTED,
    TIER_1_INSTRUMENTED,
    TIERS,
} compilation_tier;
