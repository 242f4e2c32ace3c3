// Counts the times that the system refused the agent memory. Each caller copes with its own
// refusal, but cannot tell what the recording lacks for it; the session ends when the count moves.
#pragma once

#include <stdint.h>

// Returns `block`, and counts it if it is NULL.
void *shortage_check(void *block);

uint64_t shortage_count(void);
