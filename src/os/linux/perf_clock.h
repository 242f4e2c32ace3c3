// The precise clock: a perf event that counts one thread's time, and signals it in user mode.
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef struct perf_clock perf_clock;

// NULL if refused. It holds a page of locked memory, but no descriptor.
perf_clock *perf_clock_open(uint32_t thread, uint64_t period_ns, int signal);

// Accepts NULL.
void perf_clock_close(perf_clock *clock);

// Changes each time the thread is scheduled.
uint32_t perf_clock_switches(const perf_clock *clock);
