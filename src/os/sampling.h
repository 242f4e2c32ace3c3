// Interrupts each thread as it uses the processor, and never while it waits.
//
// Windows has only the timer, at which a thread of the agent stops each other thread in turn.
// Linux has two clocks. The precise one ticks at any rate, but only in user mode, and containers
// often refuse it. The timer ticks in the kernel too, at no more than the kernel's own tick rate.
// With both, the timer's ticks place the time that the precise clock missed.
//
// Calls come from one thread at a time, between os_stack_open and os_stack_close.
#pragma once

#include "base/failure.h"
#include "os/stack.h"

typedef struct {
    os_registers registers;
    uint64_t cpu_ns; // a thread's ticks add up to its processor time
    bool in_kernel;
} os_tick;

// Runs in a signal handler on the thread that ticked, or on the agent's thread once that one runs
// again. Either way it may take no lock. Returns false if it kept no sample.
typedef bool (*os_tick_handler)(void *owner, const os_tick *tick);

bool os_sampling_start(uint64_t rate, os_tick_handler handler, failure *why);

// Stop every clock first.
void os_sampling_stop(void);

// Waits for a tick that is being handled on the agent's thread. Its stack is a copy, whose code may
// be about to unload.
void os_sampling_settle(void);

// False once the program has taken over the signal that ticks arrive by.
bool os_sampling_is_working(void);

// Whether the precise clock is allowed. The first use in the system takes some milliseconds, so
// this has a call of its own, which may run beside the others.
bool os_sampling_probe(void);

// The most ticks a second that the timer gives.
uint64_t os_sampling_timer_rate(void);

typedef struct os_clock os_clock;

// Starts the timer for a thread. Its time counts from now, or from its birth.
os_clock *os_clock_start(uint32_t thread, void *owner, bool from_birth);

// Adds the precise clock. False if refused.
bool os_clock_refine(os_clock *clock);

// The precise clock costs microseconds whenever its thread gets or leaves a processor. This takes
// it from a thread that runs in short bursts, and lets it try again later. Call it now and then.
// Returns whether it has just been taken.
bool os_clock_adapt(os_clock *clock);

// The thread's processor time since it counts; for a thread that is gone, the last that was read.
uint64_t os_clock_read(os_clock *clock);

// A number that changes when the thread is given a processor. Quick with the precise clock.
uint64_t os_clock_activity(os_clock *clock);

// Ends the ticks, and gives the processor time that they did not cover. False if a tick's handler
// never returned, and may still use its owner.
bool os_clock_stop(os_clock *clock, uint64_t *unsampled_ns);
