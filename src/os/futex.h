// Waiting on a word of memory: what a platform provides for the locks of os/thread.h.
//
// Both calls leave the thread's last error alone, since they run inside the program's own calls.
#pragma once

#include <stdint.h>

// Sleeps if the word holds `value`, until woken or the time is up. May return for no reason.
void futex_wait(_Atomic uint32_t *word, uint32_t value, uint64_t timeout_ns);

// Wakes one waiter. Signal-safe.
void futex_wake(_Atomic uint32_t *word);
