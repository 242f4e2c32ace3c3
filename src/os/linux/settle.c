#include "os/sampling.h"

// A tick is handled on its own thread, whose code cannot unload meanwhile.
void os_sampling_settle(void) {
}
