#include "os/last_error.h"

#include <windows.h>

// The runtime's errno is that of another C library than the agent's, and so is never touched.
uint32_t os_last_error(void) {
    return GetLastError();
}

void os_set_last_error(uint32_t error) {
    SetLastError(error);
}
