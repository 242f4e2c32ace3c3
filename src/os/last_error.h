// The calling thread's last error from the system, which the program may be about to read when the
// runtime calls the agent.
#pragma once

#include <stdint.h>

uint32_t os_last_error(void);
void os_set_last_error(uint32_t error);
