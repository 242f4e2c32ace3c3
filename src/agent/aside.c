#include "agent/aside.h"

#include "os/thread.h"

bool aside_run(clr *runtime, void (*work)(void *context), void *context) {
    if (!clr_current_thread(runtime)) {
        work(context);
        return true;
    }
    os_thread *other = os_thread_start("clrlens names", work, context);
    bool is_started = other != NULL;
    os_thread_join(other);
    return is_started;
}
