// The library's one export, through which the runtime gets the callback object.

#include "clr/callback.h"

#include <string.h>

#define CLASS_NOT_AVAILABLE ((hresult)0x80040111)

// RECORDING_PROFILER_ID.
static const com_guid profiler_id = {
    0x7C1B5E52, 0x3A9D, 0x4F60, {0xB8, 0xE4, 0xC1, 0xA7, 0xD2, 0x09, 0x6F, 0x35}};

static hresult OS_SYSTEM_CALL factory_query(void *self, const com_guid *id, void **out) {
    (void)id;
    *out = self;
    return COM_OK;
}

static uint32_t OS_SYSTEM_CALL factory_count_reference(void *self) {
    (void)self;
    return 1;
}

static hresult OS_SYSTEM_CALL factory_create(void *self, void *outer, const com_guid *id,
                                             void **out) {
    (void)self, (void)outer;
    // The runtime also offers a second place, to profilers that only listen. One is enough.
    return clr_callback_runtime() ? CLASS_NOT_AVAILABLE : clr_callback_query(id, out);
}

static hresult OS_SYSTEM_CALL factory_lock(void *self, int32_t locks) {
    (void)self, (void)locks;
    return COM_OK;
}

// IClassFactory.
static const com_method factory_vtable[] = {
    (com_method)factory_query,
    (com_method)factory_count_reference,
    (com_method)factory_count_reference,
    (com_method)factory_create,
    (com_method)factory_lock,
};
static const com_method *factory = factory_vtable;

OS_EXPORT hresult OS_SYSTEM_CALL DllGetClassObject(const com_guid *class_id, const com_guid *id,
                                                   void **out) {
    *out = NULL;
    if (memcmp(class_id, &profiler_id, sizeof profiler_id) == 0)
        return factory_query((void *)&factory, id, out);
    return clr_doorbell(clr_callback_runtime(), class_id);
}
