// A profiler that does nothing but take the runtime's one place for a profiler. It claims every
// interface and answers every call with success.
#include <stddef.h>

typedef void (*method)(void);

enum {
    QUERY_INTERFACE = 0,
    CREATE_INSTANCE = 3,
    SLOTS = 128
};

static method factory_methods[SLOTS];
static method profiler_methods[SLOTS];
static method *factory = factory_methods;
static method *profiler = profiler_methods;

static int succeed(void) {
    return 0;
}

static int query_interface(void *self, const void *id, void **result) {
    (void)id;
    *result = self;
    return 0;
}

static int create_instance(void *self, void *outer, const void *id, void **result) {
    (void)self;
    (void)outer;
    return query_interface(&profiler, id, result);
}

int DllGetClassObject(const void *class_id, const void *id, void **result) {
    (void)class_id;
    for (size_t i = 0; i < SLOTS; i++)
        factory_methods[i] = profiler_methods[i] = (method)succeed;
    factory_methods[QUERY_INTERFACE] = profiler_methods[QUERY_INTERFACE] = (method)query_interface;
    factory_methods[CREATE_INSTANCE] = (method)create_instance;
    return query_interface(&factory, id, result);
}
