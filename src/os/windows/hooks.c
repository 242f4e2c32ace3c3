// The data that the hooks' assembly works on. The thread's state is there too, in the library's own
// thread-local section, which GCC cannot use.
#include "os/hooks.h"

#include <windows.h>

hook_fallback hooks_fallback;
hook_cost hooks_cost;
atomic_bool hooks_stopped;

static void (*_Atomic exit_handler)(hook_thread *thread);

static void NTAPI on_thread(void *library, DWORD reason, void *reserved) {
    (void)library, (void)reserved;
    if (reason == DLL_THREAD_DETACH && exit_handler && hooks_thread())
        exit_handler(hooks_thread());
}

__attribute__((section(".CRT$XLH"), used)) static const PIMAGE_TLS_CALLBACK listener = on_thread;

bool hooks_watch_threads(void (*on_exit)(hook_thread *thread)) {
    exit_handler = on_exit;
    return true;
}
