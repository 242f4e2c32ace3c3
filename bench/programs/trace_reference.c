// The floor for any profiler that times calls: its hooks read the cycle counter and do nothing
// else. It hooks only methods with the metadata token in REFERENCE_TOKEN.
#include <stdint.h>
#include <stdlib.h>

enum {
    QUERY_INTERFACE = 0,
    FACTORY_CREATE_INSTANCE = 3,
    CALLBACK_INITIALIZE = 3,
    CALLBACK_SLOTS = 128,
    INFO_GET_FUNCTION_INFO = 15,
    INFO_SET_EVENT_MASK = 16,
    INFO_SET_FUNCTION_ID_MAPPER2 = 59,
    INFO_SET_ENTER_LEAVE_FUNCTION_HOOKS3 = 61,
    MONITOR_ENTER_LEAVE = 0x1000,
};

typedef void (*method)(void);
typedef struct {
    const method *methods;
} object;

#define SLOT(self, slot, ...) ((int32_t(*)(object *, __VA_ARGS__))(self)->methods[slot])

// rdtsc overwrites two registers that may hold an argument or a result.
__asm__(".pushsection .text\n"
        ".p2align 6\n"
        "read_counter: mov %rax, %r10\n"
        "mov %rdx, %r11\n"
        "rdtsc\n"
        "mov %r10, %rax\n"
        "mov %r11, %rdx\n"
        "ret\n"
        ".popsection");
__attribute__((visibility("hidden"))) void read_counter(void);

static object *info;
static uint32_t wanted_token;

static uintptr_t choose(uintptr_t function, void *context, int32_t *hook) {
    (void)context;
    uintptr_t type = 0;
    uintptr_t module = 0;
    uint32_t token = 0;
    SLOT(info, INFO_GET_FUNCTION_INFO, uintptr_t, uintptr_t *, uintptr_t *, uint32_t *)
    (info, function, &type, &module, &token);
    *hook = token == wanted_token;
    return function;
}

static int32_t initialize(object *self, object *unknown) {
    (void)self;
    static const uint32_t info3_id[] = {0xB555ED4F, 0x4E54452A, 0x36B5398B, 0xA032AD0B};
    const char *token = getenv("REFERENCE_TOKEN");
    if (!token || SLOT(unknown, QUERY_INTERFACE, const void *, object **)(unknown, info3_id, &info))
        abort();
    wanted_token = (uint32_t)strtoul(token, NULL, 10);
    if (SLOT(info, INFO_SET_EVENT_MASK, uint32_t)(info, MONITOR_ENTER_LEAVE) ||
        SLOT(info, INFO_SET_FUNCTION_ID_MAPPER2, method, void *)(info, (method)choose, NULL) ||
        SLOT(info, INFO_SET_ENTER_LEAVE_FUNCTION_HOOKS3, method, method,
             method)(info, read_counter, read_counter, read_counter))
        abort();
    return 0;
}

static int32_t succeed(void) {
    return 0;
}

static int32_t query_interface(object *self, const void *id, object **out) {
    (void)id;
    *out = self;
    return 0;
}

static method callback_methods[CALLBACK_SLOTS];
static object callback = {callback_methods};

static int32_t create_instance(object *self, object *outer, const void *id, object **out) {
    (void)self;
    (void)outer;
    for (int i = 0; i < CALLBACK_SLOTS; i++)
        callback_methods[i] = (method)succeed;
    callback_methods[QUERY_INTERFACE] = (method)query_interface;
    callback_methods[CALLBACK_INITIALIZE] = (method)initialize;
    return query_interface(&callback, id, out);
}

int32_t DllGetClassObject(const void *class_id, const void *id, object **out) {
    (void)class_id;
    static const method methods[] = {
        (method)query_interface, (method)succeed,
        (method)succeed, [FACTORY_CREATE_INSTANCE] = (method)create_instance, (method)succeed};
    static object factory = {methods};
    return query_interface(&factory, id, out);
}
