// The data that the hooks' assembly works on.
#include "os/hooks.h"

#include "os/linux/libc.h"

#include <pthread.h>

#define CHECK_OFFSET(type, field, offset) _Static_assert(offsetof(type, field) == (offset), #field)
CHECK_OFFSET(hook_node, method, HOOK_NODE_METHOD);
CHECK_OFFSET(hook_node, parent, HOOK_NODE_PARENT);
CHECK_OFFSET(hook_node, next, HOOK_NODE_NEXT);
CHECK_OFFSET(hook_node, calls, HOOK_NODE_CALLS);
CHECK_OFFSET(hook_node, ticks, HOOK_NODE_TICKS);
CHECK_OFFSET(hook_frame, node, HOOK_FRAME_NODE);
CHECK_OFFSET(hook_frame, base, HOOK_FRAME_BASE);
CHECK_OFFSET(hook_thread, top, HOOK_THREAD_TOP);
CHECK_OFFSET(hook_thread, last, HOOK_THREAD_LAST);
CHECK_OFFSET(hook_thread, buckets, HOOK_THREAD_BUCKETS);
CHECK_OFFSET(hook_thread, mask, HOOK_THREAD_MASK);
CHECK_OFFSET(hook_thread, current, HOOK_THREAD_CURRENT);
CHECK_OFFSET(hook_thread, since, HOOK_THREAD_SINCE);
_Static_assert(sizeof(hook_frame) == HOOK_FRAME_SIZE, "hook_frame");

hook_fallback hooks_fallback;
hook_cost hooks_cost;
atomic_bool hooks_stopped;

// With glibc a hook reaches it without calling the dynamic loader.
_Thread_local hook_thread *hooks_state LIBC_FASTEST_TLS;

static pthread_key_t exit_key;
static void (*exit_handler)(hook_thread *thread);

static void thread_ending(void *unused) {
    (void)unused;
    if (hooks_state)
        exit_handler(hooks_state);
}

bool hooks_watch_threads(void (*on_exit)(hook_thread *thread)) {
    if (pthread_key_create(&exit_key, thread_ending) != 0)
        return false;
    exit_handler = on_exit;
    return true;
}

hook_thread *hooks_thread(void) {
    return hooks_state;
}

void hooks_set_thread(hook_thread *thread) {
    hooks_state = thread;
    // Without memory for the key the thread's state outlives it, which is harmless.
    if (exit_handler)
        (void)pthread_setspecific(exit_key, thread);
}
