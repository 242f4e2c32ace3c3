// Accounts for the time that threads spend off the processor, without ever signalling them.
//
// A thread of its own polls. A thread that has not run since it was last seen waiting costs one
// read of memory. For one that has, the time off the processor is the time that passed less the
// processor time that it used, and goes to the stack on which it is next seen waiting.
#pragma once

#include "agent/samples.h"
#include "os/sampling.h"

// What the sampler keeps for each thread.
typedef struct {
    session *session;
    thread *thread;
    os_clock *clock;
    uint64_t ended; // when its managed part did, or 0

    uint64_t polled;         // when
    uint64_t polled_cpu;     // its processor time then
    uint64_t activity;       // os_clock_activity then
    uint64_t images_version; // os_images_version then
    bool is_blocked;         // then
    int64_t unplaced_ns;     // off the processor, on a stack not yet seen
    unsigned busy_polls;     // in a row that found it runnable
    sample_stacks last_running;
    sample_stacks span_stacks;
    sample span; // time off the processor that is placed, but not yet written
} sampled_thread;

typedef struct sampler_waits sampler_waits;

sampler_waits *sampler_waits_new(session *s);

// Accepts NULL. Without the session's lock; the others need it.
void sampler_waits_free(sampler_waits *waits);

void sampler_waits_begin(sampler_waits *waits);

// Writes all that is known of a thread whose sampling ends.
void sampler_waits_settle(sampled_thread *t);

// Writes the time that is placed, and drops the ids of its stacks. The next poll finds them again.
void sampler_waits_forget(sampled_thread *t);

// The stack for time that no sample saw.
sample_stacks sampler_unsampled(session *s);
