// The processor time of this process's threads.
//
// Windows counts each thread's cycles. Wine does not, and gives a time that moves in steps.
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <windows.h>

// Before the others. The first call takes two milliseconds.
void cpu_time_prepare(void);

// How far a reading may be behind: 0 where cycles are counted.
uint64_t cpu_time_step_ns(void);

// 0 on failure.
uint64_t cpu_time_ns(HANDLE thread);
