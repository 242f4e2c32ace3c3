// Tells whether a thread is waiting, and later whether it still waits in the same place.
//
// Only suspending a thread shows where it is, and that makes it run. So its processor time cannot
// say that it has not stirred. Its stack can: that is read in place, with no system call.
#include "base/map.h"
#include "os/tasks.h"
#include "os/windows/clock.h"

enum {
    WATCHED_BYTES = 8 << 10
};

os_task_state os_task_inspect(uint32_t id, os_registers *registers) {
    static stack_copy copy; // one session at a time samples
    os_clock *clock = clock_of(id);
    if (!clock)
        return OS_TASK_UNKNOWN;
    clock->wait.low = 0;
    // This fails only for a thread that is starting or ending.
    if (!suspend_and_copy(&clock->thread, &copy) || !stack_copy_may_wait(&copy))
        return OS_TASK_RUNNABLE;
    size_t size = copy.view.high - copy.view.low;
    clock->wait.low = copy.view.low;
    clock->wait.size = size < WATCHED_BYTES ? size : WATCHED_BYTES;
    clock->wait.digest = map_hash(copy.bytes, clock->wait.size, 0);
    clock->wait.read_ns = clock->read_ns;
    *registers = stack_copy_registers(&copy);
    return OS_TASK_BLOCKED;
}

static bool waits_as_before(const os_clock *clock) {
    uint8_t bytes[WATCHED_BYTES];
    return clock->wait.low && clock->read_ns - clock->wait.read_ns < STIR_NS &&
           os_read_memory(clock->wait.low, bytes, clock->wait.size) &&
           map_hash(bytes, clock->wait.size, 0) == clock->wait.digest;
}

uint64_t os_clock_activity(os_clock *clock) {
    if (!waits_as_before(clock)) {
        clock->wait.low = 0;
        clock->activity++;
    }
    return clock->activity;
}
