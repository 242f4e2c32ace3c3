// Stands in front of the process's handlers of memory faults, for two reasons.
//
// A read by the stack walker may fault, and must then just fail.
//
// The runtime turns a null dereference into an exception in a handler that starts on a 16 KB
// alternate stack, where a sampling signal would not fit. Replacing that stack would leak the
// runtime's own at each thread's end. So the handler in front blocks the sampling signal, moves to
// a roomier stack, and unblocks it there.
#pragma once

#include <signal.h>
#include <stdbool.h>

// Ignored by default, so one that is still pending at an exec, or after the handler is gone, does
// no harm. Not a real-time signal, so ticks do not queue up while a thread blocks it.
#define SAMPLING_SIGNAL SIGURG

enum {
    SIDE_STACK_SIZE = 128 << 10
};

// Takes the front, or takes it back. False if the program has taken it too many times.
bool faults_guard(void);

// Steps aside, if still in front.
void faults_release(void);

// The calling thread's roomier stack, if it is sampled. Signal-safe. From sampling.c.
char *sampling_side_stack(void);

// Calls the handler that was there before ours. False if that was SIG_DFL or SIG_IGN.
bool signal_forward(const struct sigaction *previous, int number, siginfo_t *info, void *context);
