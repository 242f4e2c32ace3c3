// Finds the methods that await a sampled continuation, by reading the heap when the sample is
// taken: from the frame of the async method to its task, and from each task to the one that
// continues it. The program pays nothing for an await, and awaits older than the recording count.
//
// A signal handler can ask the runtime nothing, so it follows what is already known of code and
// classes, and keeps the classes that it met. Those are learnt when the sample is named. Every read
// may fail or be stale, as the collector can move objects under a thread that is in native code.
#include "agent/engine.h"
#include "agent/modes/await_links.h"
#include "agent/modes/range_table.h"
#include "agent/samples.h"
#include "clr/layout.h"
#include "clr/payloads.h"
#include "os/system.h"

enum {
    WORD = sizeof(uintptr_t),
    PAGE = 4096,
    MACHINE_WORDS = 128, // of a state machine, searched for its builder
    LARGEST_BOX = 1024,  // before its state machine: a task and its result
    STACK_REACH = 65536, // from a frame, for a state machine in its caller's
    OBJECT_HEAD = 5,     // words read at once; enough for a task's link
    LIST_HEAD = 4,       // entries looked at, since a removed one leaves a gap
    GUESSED = 1,         // on a kept class: it was unknown, and taken for a task
};

typedef struct {
    session *session;
    _Atomic uint32_t task_offset; // 0 until the first task is learnt
    _Atomic bool is_full;
    _Atomic uint32_t pauses; // odd while the runtime is suspended
    range_table code;
    range_table classes;
} awaits;

// One sample's reading of the heap.
typedef struct {
    bool has_lock;
    uint32_t pauses; // when it began
} reading;

static uintptr_t read_word(uintptr_t address) {
    uintptr_t word = 0;
    return os_read_memory(address, &word, sizeof word) ? word : 0;
}

static void remember(awaits *a, range_table *table, uintptr_t start, size_t size, await_link link) {
    if (!range_table_add(table, start, size, link.word) && !atomic_exchange(&a->is_full, true))
        session_note(a->session, "awaiters are missing: the program has over %d async methods",
                     RANGE_TABLE_CAPACITY);
}

// With the lock. False for what is not a class.
static bool learn_class(awaits *a, clr_class type, await_link *link) {
    if (range_table_find(&a->classes, type, &link->word))
        return true;
    if (!clr_is_class(type))
        return false;
    *link = await_link_of_class(a->session, type);
    if (link->kind == LINK_TASK)
        a->task_offset = link->offset;
    remember(a, &a->classes, type, 1, *link);
    return true;
}

static void learn_code(void *self, uintptr_t address, const clr_code *code,
                       const catalog_method *method) {
    awaits *a = self;
    await_link link;
    if (!method || !method->is_resumable || !code->start ||
        range_table_find(&a->code, address, &link.word))
        return;
    link = await_link_of_code(a->session, code, method);
    if (link.kind != LINK_END)
        remember(a, &a->code, code->start, code->size, link);
}

static bool is_object(awaits *a, uintptr_t address) {
    clr_class type = clr_class_in_header(read_word(address));
    await_link link;
    return range_table_find(&a->classes, type, &link.word) || clr_is_class(type);
}

// The box around a state machine, or 0. The machine's builder points to it, and no other object
// can begin as close before the machine. This needs no layout, which shared generic code lacks.
// The words past the machine may be what a collection left behind, and point into the box.
static uintptr_t box_around(awaits *a, uintptr_t machine) {
    uintptr_t words[MACHINE_WORDS], box = 0;
    size_t size = sizeof words;
    if (!os_read_memory(machine, words, size)) {
        size = PAGE - machine % PAGE;
        if (size >= sizeof words || !os_read_memory(machine, words, size))
            return 0;
    }
    for (size_t i = 0; i < size / WORD; i++)
        if (words[i] < machine && machine - words[i] <= LARGEST_BOX && words[i] > box &&
            words[i] % WORD == 0 && is_object(a, words[i]))
            box = words[i];
    return box;
}

static uintptr_t first_element(uintptr_t array) {
    uintptr_t elements[LIST_HEAD];
    if (!array || !os_read_memory(array + CLR_FIRST_ELEMENT_OFFSET, elements, sizeof elements))
        return 0;
    for (size_t i = 0; i < LIST_HEAD; i++)
        if (elements[i])
            return elements[i];
    return 0;
}

// Keeps the object's class in `kept`, and returns the object that waits for it, or 0.
static uintptr_t follow(awaits *a, const reading *r, uintptr_t object, uintptr_t *kept) {
    uintptr_t head[OBJECT_HEAD];
    await_link link = {0};
    *kept = os_read_memory(object, head, sizeof head) ? clr_class_in_header(head[0]) : 0;
    if (!*kept)
        return 0;
    if (range_table_find(&a->classes, *kept, &link.word)) {
        // Known.
    } else if (r->pauses % 2 || r->pauses != a->pauses) {
        // The collector may have left anything here, even a class that is being unloaded.
        *kept = 0;
    } else if (r->has_lock) {
        // A waiting thread is walked only once.
        learn_class(a, *kept, &link);
    } else {
        *kept |= GUESSED;
        link.offset = a->task_offset;
        link.kind = link.offset ? LINK_TASK : LINK_END;
        if (!a->is_full)
            session_wake(a->session);
    }
    if (link.kind == LINK_END)
        return 0;
    size_t field = link.offset;
    uintptr_t next = field < OBJECT_HEAD ? head[field] : read_word(object + field * WORD);
    return link.kind == LINK_LIST ? first_element(next) : next;
}

// Keeps the frame's method and then the class of each object in its chain. Returns 0 when the
// method has not been suspended yet, so that its caller is still on the stack.
static size_t keep_chain(awaits *a, const reading *r, const os_stack *stack, uintptr_t fp,
                         await_link code, uintptr_t *words) {
    uintptr_t object = read_word(fp + stack->shift - (uintptr_t)code.offset * WORD);
    if (!object || object - fp < STACK_REACH)
        return 0;
    if (code.kind == LINK_BOXED)
        object = box_around(a, object);
    size_t count = 0;
    words[count++] = code.frame;
    while (object && count < SAMPLE_MAX_AWAITER_WORDS)
        object = follow(a, r, object, &words[count++]);
    bool only_machine = code.kind == LINK_MACHINE && count == 2 && !(words[1] & GUESSED);
    return count == 1 || only_machine ? 0 : count;
}

static size_t find(void *self, bool has_lock, const os_stack *stack, uintptr_t *words) {
    awaits *a = self;
    const reading r = {has_lock, a->pauses};
    size_t count = 0;
    bool is_replaced = false;
    for (uint32_t i = 0; i < stack->count && !count; i++) {
        await_link code = {0};
        if (!range_table_find(&a->code, stack->frames[i].address, &code.word))
            code.kind = LINK_END;
        if (code.kind == LINK_BOXED || code.kind == LINK_MACHINE) {
            uintptr_t fp = is_replaced
                               ? stack->frames[i - 1].fp + (uintptr_t)code.replacement * WORD
                               : stack->frames[i].fp;
            count = keep_chain(a, &r, stack, fp, code, words);
        }
        is_replaced = code.kind == LINK_REPLACEMENT;
    }
    return count;
}

static uint32_t name(void *self, const uintptr_t *words, size_t count) {
    awaits *a = self;
    uint32_t frames[SAMPLE_MAX_AWAITER_WORDS], stack = 0;
    size_t depth = 0;
    await_link link;
    for (size_t i = 1; i < count && learn_class(a, words[i] & ~(uintptr_t)GUESSED, &link); i++) {
        if (link.frame)
            frames[depth++] = link.frame;
        bool guessed_wrong = link.kind != LINK_TASK || i + 1 == count;
        if (words[i] & GUESSED && guessed_wrong)
            break;
    }
    if (!depth)
        return 0;
    // The sampled method goes by the name that it has on the stack, with its type arguments.
    frames[0] = (uint32_t)words[0];
    dictionary *d = session_dictionary(a->session);
    if (count == SAMPLE_MAX_AWAITER_WORDS)
        stack = dictionary_stack(d, 0, dictionary_label(d, METHOD_MARKER, "[truncated]"));
    while (depth)
        stack = dictionary_stack(d, stack, frames[--depth]);
    return stack;
}

// New code is learnt before it runs; older code, once a sample in it has been named.
static void on_event(void *self, const clr_event *event) {
    awaits *a = self;
    clr_method_load load;
    if (!clr_read_method_load(event, &load))
        return;
    session_lock(a->session);
    learn_code(a, load.code.start, &load.code,
               catalog_method_of(session_catalog(a->session), load.code.function));
    session_unlock(a->session);
}

// The runtime makes these two calls under one lock, so they never overlap.
static void on_suspended(void *self) {
    awaits *a = self;
    a->pauses |= 1;
}

static void on_resuming(void *self) {
    awaits *a = self;
    a->pauses = (a->pauses | 1) + 1;
}

static void release(void *self) {
    os_pages_free(self, sizeof(awaits));
}

static void *start(session *s, failure *why) {
    static const clr_listener listener = {
        .event = on_event, .suspended = on_suspended, .resuming = on_resuming};
    awaits *a = os_pages_allocate(sizeof *a);
    if (!a) {
        failure_set(why, "awaiters are not recorded: out of memory");
        return NULL;
    }
    a->session = s;
    if (session_subscribe(s, CLR_RUNTIME_PROVIDER, CLR_KEYWORD_JIT, CLR_LEVEL_INFORMATION, why) &&
        session_listen(s, &listener, a, CLR_RUNTIME_EVENTS | CLR_SUSPENSIONS, why))
        return a;
    failure_set(why, "awaiters are not recorded: %s", why->message);
    release(a);
    return NULL;
}

static void begin(void *self) {
    static const samples_awaiters awaiters = {find, name, learn_code};
    awaits *a = self;
    samples_use_awaiters(session_samples(a->session), &awaiters, a);
}

static void unloading(void *self, const catalog_module *module, clr_function dynamic_method) {
    awaits *a = self;
    const await_link unloadable = {.may_unload = 1};
    (void)dynamic_method;
    if (module) {
        range_table_remove(&a->code, unloadable.word);
        range_table_remove(&a->classes, unloadable.word);
    }
}

const engine awaits_engine = {
    .start = start, .begin = begin, .unloading = unloading, .release = release};
