// A profiler that asks for ObjectAllocated and does nothing in it: the least that any profiler
// pays to see every allocation.
#include <stddef.h>
#include <stdint.h>

typedef void (*slot)(void);

enum {
    CALLBACK2_SLOTS = 80,
    SET_EVENT_MASK = 16,
    OBJECT_ALLOCATED_MASKS = 0x800100,
};

#define NO_INTERFACE ((int32_t)0x80004002)

static slot callback_vtable[CALLBACK2_SLOTS];
static const slot *callback = callback_vtable;

static int32_t succeed(void) {
    return 0;
}

static int32_t query_interface(void *self, const uint32_t *iid, void **out) {
    const uint32_t callback2 = 0x8a8cc829;
    *out = *iid == callback2 ? self : NULL;
    return *out ? 0 : NO_INTERFACE;
}

// The runtime passes its ICorProfilerInfo itself, so there is no need to ask for it.
static int32_t initialize(void *self, const slot **info) {
    (void)self;
    return ((int32_t(*)(void *, uint32_t))(*info)[SET_EVENT_MASK])(info, OBJECT_ALLOCATED_MASKS);
}

static int32_t create_instance(void *self, void *outer, const void *iid, void **out) {
    (void)self, (void)outer, (void)iid;
    for (size_t i = 0; i < CALLBACK2_SLOTS; i++)
        callback_vtable[i] = (slot)succeed;
    callback_vtable[0] = (slot)query_interface;
    callback_vtable[3] = (slot)initialize;
    *out = &callback;
    return 0;
}

int32_t DllGetClassObject(const void *class_id, const void *iid, void **out) {
    (void)class_id, (void)iid;
    static const slot vtable[] = {(slot)query_interface, (slot)succeed, (slot)succeed,
                                  (slot)create_instance, (slot)succeed};
    static const slot *factory = vtable;
    *out = &factory;
    return 0;
}
