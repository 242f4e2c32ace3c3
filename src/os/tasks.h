// The threads of this process, as the system sees them.
#pragma once

#include "os/stack.h"

enum {
    OS_TASK_NAME_SIZE = 16
};

// Quick. 0 if unknown.
size_t os_task_count(void);

bool os_each_task(void (*visit)(void *context, uint32_t id), void *context);

bool os_task_exists(uint32_t id);

bool os_task_name(uint32_t id, char name[OS_TASK_NAME_SIZE]);

typedef enum {
    OS_TASK_UNKNOWN,
    OS_TASK_RUNNABLE,
    OS_TASK_BLOCKED,
} os_task_state;

// Does not disturb the thread. If it is blocked, gives the registers that the system shows.
os_task_state os_task_inspect(uint32_t id, os_registers *registers);
