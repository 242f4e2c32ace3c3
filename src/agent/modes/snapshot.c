// A heap snapshot: forces one full collection, writes the walk that follows it, and ends.
//
// The walk arrives on the collecting thread while the program is paused. It streams to the file,
// so the agent's memory does not grow with the heap.
#include "agent/engine.h"
#include "agent/modes/snapshot_classes.h"
#include "agent/modes/snapshot_roots.h"
#include "clr/events.h"
#include "os/thread.h"
#include "recording/heap_records.h"
#include "recording/writer.h"

#include <stdatomic.h>

enum {
    OLDEST_GENERATION = 1 << 2,
    BATCH_SIZE = 256 << 10,
    LARGEST_BACKLOG = 4 << 20,
};

typedef enum {
    PREPARING,
    ARMED,   // the next full collection is the one
    WALKING, // it is under way
    OVER,
} snapshot_phase;

typedef struct {
    session *session;
    clr *runtime;
    os_thread *collector;
    _Atomic snapshot_phase phase;

    // Under the session's lock.
    snapshot_statics statics;
    map living_threads;
    map ended_threads;

    // The walk's own.
    uint64_t began;
    map class_numbers;
    VECTOR(snapshot_class) classes;
    buffer batch; // entries for the next record of objects
    uint64_t objects;
    uint64_t bytes;
    snapshot_class current_class;
    clr_heap_object current;
    uintptr_t previous_reference;
} snapshot;

// Two subscriptions to the walk would each bring the other's events.
static atomic_flag in_progress = ATOMIC_FLAG_INIT;

static void give_up(snapshot *snap, const char *problem) {
    snap->phase = OVER;
    session_end(snap->session, problem);
}

static bool is_walking(const snapshot *snap) {
    return atomic_load_explicit(&snap->phase, memory_order_relaxed) == WALKING;
}

// The writer thread compresses beside the walk; the walk waits only when that falls behind.
static void unlock_and_write(snapshot *snap) {
    size_t backlog = session_records(snap->session)->size;
    session_unlock(snap->session);
    if (backlog >= LARGEST_BACKLOG && !session_flush(snap->session))
        give_up(snap, NULL);
    else if (backlog >= BATCH_SIZE)
        session_wake(snap->session);
}

static void write_batch(snapshot *snap) {
    if (snap->batch.failed)
        give_up(snap, "the process ran out of memory");
    session_lock(snap->session);
    buffer *records = session_records(snap->session);
    size_t record = record_begin(records, RECORD_HEAP_OBJECTS);
    buffer_add(records, buffer_text(&snap->batch), snap->batch.size);
    record_end(records, record);
    unlock_and_write(snap);
    buffer_truncate(&snap->batch, 0);
}

static uint64_t slot_of(const snapshot *snap, uintptr_t location) {
    const snapshot_class *type = &snap->current_class;
    uint64_t offset = location - snap->current.object;
    if (offset >= snap->current.size)
        return HEAP_SLOT_LOADER;
    if (type->data_offset)
        offset = type->element_size ? (offset - type->data_offset) % type->element_size : 0;
    uint64_t slot = offset / sizeof(uintptr_t);
    return slot < HEAP_SLOT_UNKNOWN ? slot : HEAP_SLOT_UNKNOWN;
}

static int32_t on_reference(clr_object object, clr_object *location, void *self) {
    (void)object;
    snapshot *snap = self;
    record_add_number(&snap->batch, slot_of(snap, (uintptr_t)location) * 2 + 1);
    record_add_signed(&snap->batch, (int64_t)(*location - snap->previous_reference));
    snap->previous_reference = *location;
    if (snap->batch.size >= BATCH_SIZE)
        write_batch(snap);
    return is_walking(snap);
}

static bool find_class(snapshot *snap, const clr_heap_object *found) {
    uint64_t number = map_get(&snap->class_numbers, found->type);
    if (number) {
        snap->current_class = snap->classes.items[number - 1];
        return true;
    }
    snap->current_class = (snapshot_class){.number = (uint32_t)snap->classes.count + 1};
    session_lock(snap->session);
    snapshot_class_define(snap->session, found->type, found->object, &snap->current_class);
    session_unlock(snap->session);
    return vector_push(&snap->classes, snap->current_class) &&
           map_put(&snap->class_numbers, found->type, snap->classes.count);
}

static void on_object(void *self, const clr_heap_object *found) {
    snapshot *snap = self;
    if (!is_walking(snap))
        return;
    if ((found->type != snap->current.type || !snap->objects) && !find_class(snap, found)) {
        give_up(snap, "the process ran out of memory");
        return;
    }
    uintptr_t expected = snap->current.object + snap->current.size;
    record_add_number(&snap->batch, (uint64_t)snap->current_class.number * 2);
    record_add_signed(&snap->batch, (int64_t)(found->object - expected));
    record_add_number(&snap->batch, found->size);
    snap->current = *found;
    snap->previous_reference = found->object;
    snap->objects++;
    snap->bytes += found->size;
    if (found->has_references &&
        !clr_each_reference(snap->runtime, found->object, on_reference, snap))
        give_up(snap, "the runtime would not list an object's references");
    if (snap->batch.size >= BATCH_SIZE)
        write_batch(snap);
}

static void on_root(void *self, const clr_root *root) {
    snapshot *snap = self;
    if (!root->object || root->flags & CLR_ROOT_WEAK || !is_walking(snap))
        return;
    session_lock(snap->session);
    snapshot_root_write(snap->session, root);
    unlock_and_write(snap);
}

static void on_dependent(void *self, clr_object key, clr_object value) {
    snapshot *snap = self;
    if (!key || !value || !is_walking(snap))
        return;
    session_lock(snap->session);
    record_numbers(session_records(snap->session), RECORD_HEAP_DEPENDENT, key, value);
    unlock_and_write(snap);
}

static void on_event(void *self, const clr_event *event) {
    static const clr_heap_visitor visitor = {on_object, on_root, on_dependent};
    snapshot *snap = self;
    if (is_walking(snap) && !clr_heap_decode(event, &visitor, snap))
        give_up(snap, "this runtime describes its heap in a form that clrlens does not know");
}

// The program's own collections are walked too while ours waits its turn. After a partial one the
// heap still holds garbage, so those walks are passed over.
static void on_collecting(void *self, uint32_t generations, bool induced) {
    snapshot *snap = self;
    if (snap->phase != ARMED && snap->phase != WALKING)
        return;
    snap->began = session_now(snap->session);
    snap->phase = induced && generations & OLDEST_GENERATION ? WALKING : ARMED;
}

static void on_collected(void *self) {
    snapshot *snap = self;
    if (!is_walking(snap))
        return;
    if (snap->objects == 0) { // one that the program induced just before ours
        snap->phase = ARMED;
        return;
    }
    write_batch(snap);
    session_lock(snap->session);
    snapshot_statics_write(snap->session, &snap->statics, &snap->living_threads);
    if (is_walking(snap))
        record_numbers(session_records(snap->session), RECORD_HEAP_END, snap->objects, snap->bytes,
                       session_now(snap->session) - snap->began);
    session_unlock(snap->session);
    snap->phase = OVER;
}

static void on_thread_destroyed(void *self, clr_thread thread) {
    snapshot *snap = self;
    session_lock(snap->session);
    map_remove(&snap->living_threads, thread);
    if (snap->phase == PREPARING && !map_put(&snap->ended_threads, thread, 1))
        give_up(snap, "the process ran out of memory");
    session_unlock(snap->session);
}

static void list_thread(void *self, clr_thread thread) {
    snapshot *snap = self;
    session_lock(snap->session);
    if (!map_get(&snap->ended_threads, thread))
        (void)map_put(&snap->living_threads, thread, 1); // without room its fields go unnamed
    session_unlock(snap->session);
}

static void list_statics(void *self, clr_module module) {
    snapshot *snap = self;
    snapshot_statics_add(snap->session, &snap->statics, module);
}

static void collect(void *self) {
    snapshot *snap = self;
    session_lock(snap->session);
    bool listed = clr_each_module(snap->runtime, list_statics, snap);
    session_unlock(snap->session);
    listed = clr_each_thread(snap->runtime, list_thread, snap) && listed;
    if (!listed) {
        session_lock(snap->session);
        session_note(snap->session, "Some static fields could not be named.");
        session_unlock(snap->session);
    }
    if (!session_is_recording(snap->session) ||
        !atomic_compare_exchange_strong(&snap->phase, &(snapshot_phase){PREPARING}, ARMED))
        return;
    bool collected = clr_force_collection(snap->runtime);
    give_up(snap, collected && snap->phase == OVER ? NULL : "the runtime did not walk its heap");
}

static void release(void *self) {
    snapshot *snap = self;
    os_thread_join(snap->collector);
    vector_free(&snap->statics);
    map_free(&snap->living_threads);
    map_free(&snap->ended_threads);
    map_free(&snap->class_numbers);
    vector_free(&snap->classes);
    buffer_free(&snap->batch);
    free(snap);
    atomic_flag_clear(&in_progress);
}

static void *start(session *s, failure *why) {
    static const clr_listener listener = {
        .collecting = on_collecting,
        .collected = on_collected,
        .thread_destroyed = on_thread_destroyed,
        .event = on_event,
    };
    if (!clr_has_events(session_runtime(s))) {
        failure_set(why, "a snapshot needs .NET 5 or later");
        return NULL;
    }
    if (atomic_flag_test_and_set(&in_progress)) {
        failure_set(why, "another snapshot of it is under way; try again when that is done");
        return NULL;
    }
    snapshot *snap = calloc(1, sizeof *snap);
    if (!snap) {
        failure_set(why, "it is out of memory");
        atomic_flag_clear(&in_progress);
        return NULL;
    }
    snap->session = s;
    snap->runtime = session_runtime(s);
    if (session_subscribe(s, CLR_RUNTIME_PROVIDER, CLR_HEAP_DUMP_KEYWORD, CLR_HEAP_DUMP_LEVEL,
                          why) &&
        session_listen(s, &listener, snap, CLR_COLLECTIONS | CLR_THREADS | CLR_RUNTIME_EVENTS, why))
        return snap;
    release(snap);
    return NULL;
}

static void begin(void *self) {
    snapshot *snap = self;
    snap->collector = os_thread_start("clrlens heap", collect, snap);
    if (!snap->collector)
        give_up(snap, "the process cannot start another thread");
}

static void unloading(void *self, const catalog_module *module, clr_function dynamic_method) {
    (void)dynamic_method;
    if (module)
        snapshot_statics_forget(&((snapshot *)self)->statics, module);
}

const engine snapshot_engine = {
    .start = start,
    .begin = begin,
    .unloading = unloading,
    .release = release,
};
