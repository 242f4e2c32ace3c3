// Where a call instruction leads.
#pragma once

#include <stdint.h>

// Takes the address of the call's last byte. Returns 0 if the target depends on a register, as that
// of a virtual call does. Between os_stack_open and os_stack_close.
uintptr_t os_call_target(uintptr_t address);
