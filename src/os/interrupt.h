// Ctrl-C and the other polite requests to end, for a command that has work to finish first.
#pragma once

#include <stdbool.h>

// From here on the first request only sets the flag, and cuts any wait short. A second one of the
// same kind ends the command at once.
void interrupt_defer(void);

bool interrupt_requested(void);
