// The agent's own threads, and the locks they share with the program's.
#pragma once

#include <stdbool.h>
#include <stdint.h>

// Zeroed is unlocked. Not recursive, and not for signal handlers.
typedef struct {
    _Atomic uint32_t state;
} os_mutex;

void os_mutex_lock(os_mutex *mutex);
bool os_mutex_lock_within(os_mutex *mutex, uint64_t timeout_ns);
void os_mutex_unlock(os_mutex *mutex);

// Wakes one waiter, now or at its next wait. Zeroed is not raised.
typedef struct {
    _Atomic uint32_t raised;
} os_event;

// Signal-safe.
void os_event_raise(os_event *event);

// Returns whether the event was raised, and lowers it.
bool os_event_wait(os_event *event, uint64_t timeout_ns);

typedef struct os_thread os_thread;

// Starts a thread that takes none of the program's signals. Begin its name, of at most 15 bytes,
// with "clrlens": the sampler leaves such threads out.
os_thread *os_thread_start(const char *name, void (*run)(void *argument), void *argument);

// Each frees the thread's handle, and accepts NULL.
void os_thread_join(os_thread *thread);
void os_thread_detach(os_thread *thread);

// The system's id of the calling thread. Signal-safe.
uint32_t os_thread_id(void);
