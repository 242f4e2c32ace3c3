// Stops a thread just long enough to copy its registers and its stack.
//
// One thread is stopped at a time. Meanwhile there are only system calls and one copy: no lock, no
// heap, no loader and no look-up of unwind tables, any of which that thread may hold.
#pragma once

#include "os/windows/unwind.h"

typedef struct {
    HANDLE handle;
    const NT_TIB *block; // has the bounds of its stack
} suspendable;

bool suspendable_open(suspendable *thread, uint32_t id);

enum {
    STACK_COPY_LIMIT = 1 << 20
};

// Large: keep it in pages of its own.
typedef struct {
    stack_view view;
    uint8_t bytes[STACK_COPY_LIMIT];
} stack_copy;

// Never for the calling thread.
bool suspend_and_copy(const suspendable *thread, stack_copy *copy);

// What os_stack_walk takes.
os_registers stack_copy_registers(const stack_copy *copy);

// Whether the thread was in a system call that can wait.
bool stack_copy_may_wait(const stack_copy *copy);
