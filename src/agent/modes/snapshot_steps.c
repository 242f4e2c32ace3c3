#include "agent/modes/snapshot_steps.h"

#include "clr/events.h"
#include "clr/heap.h"
#include "os/thread.h"

typedef struct {
    clr *runtime;
    clr_provider provider;
    uint64_t subscription;
    bool collected;
} step;

static void subscribe(void *self) {
    step *s = self;
    s->subscription = clr_subscribe(s->runtime, &s->provider, 1);
}

static void unsubscribe(void *self) {
    step *s = self;
    clr_unsubscribe(s->runtime, s->subscription);
}

static void collect(void *self) {
    step *s = self;
    s->collected = clr_force_collection(s->runtime);
}

static bool run_apart(void (*run)(void *self), step *s) {
    os_thread *apart = os_thread_start("clrlens collect", run, s);
    bool started = apart != NULL;
    os_thread_join(apart);
    return started;
}

static uint64_t subscribe_to(clr *runtime, uint64_t keywords, uint32_t level) {
    step s = {.runtime = runtime, .provider = {CLR_RUNTIME_PROVIDER, keywords, level}};
    run_apart(subscribe, &s);
    return s.subscription;
}

uint64_t snapshot_walk_on(clr *runtime) {
    return subscribe_to(runtime, CLR_HEAP_DUMP_KEYWORD, CLR_HEAP_DUMP_LEVEL);
}

void snapshot_walk_off(clr *runtime, uint64_t subscription) {
    step s = {.runtime = runtime, .subscription = subscription};
    if (subscription && !run_apart(unsubscribe, &s))
        unsubscribe(&s);
}

bool snapshot_collect(clr *runtime) {
    step s = {.runtime = runtime};
    return run_apart(collect, &s) && s.collected;
}

// While any other subscription lasts, the runtime may go on acting on the keywords of one that has
// ended. A new one, for nothing, makes it work them out again.
bool snapshot_collect_unwalked(clr *runtime) {
    uint64_t empty = subscribe_to(runtime, 0, 1);
    snapshot_walk_off(runtime, empty);
    return empty && snapshot_collect(runtime);
}
