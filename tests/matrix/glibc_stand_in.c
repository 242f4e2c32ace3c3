// Debian has no C++ libraries for musl. Its glibc ones run there with this, which has the few
// functions that musl lacks. It is named as glibc's loader is, because they ask for that.
#include <link.h>
#include <pthread.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/random.h>
#include <time.h>

typedef struct {
    unsigned long long flags;
    uintptr_t start;
    uintptr_t end;
    void *link_map;
    uintptr_t unwind_index;
} loaded_object;

char __libc_single_threaded;

// libgcc has these two itself, but only in an old version, and musl looks for the current one.
unsigned __cpu_model[4];

int __cpu_indicator_init(void) {
    return 0;
}

// `start` holds the address until its segment is found.
static int examine(struct dl_phdr_info *image, size_t size, void *wanted) {
    (void)size;
    loaded_object *found = wanted;
    int holds_address = 0;
    for (const ElfW(Phdr) *p = image->dlpi_phdr; p < image->dlpi_phdr + image->dlpi_phnum; p++) {
        uintptr_t start = image->dlpi_addr + p->p_vaddr;
        holds_address |= p->p_type == PT_LOAD && found->start - start < p->p_memsz;
        if (p->p_type == PT_GNU_EH_FRAME)
            found->unwind_index = start;
    }
    return holds_address;
}

// For libgcc. The host loads it privately, so the agent does not see it.
int find_object(void *address, loaded_object *found) __asm__("_dl_find_object");

int find_object(void *address, loaded_object *found) {
    *found = (loaded_object){.start = (uintptr_t)address};
    return dl_iterate_phdr(examine, found) ? 0 : -1;
}

size_t __strftime_l(char *out, size_t size, const char *format, const struct tm *time,
                    locale_t locale) {
    return strftime_l(out, size, format, time, locale);
}

uint32_t arc4random(void) {
    uint32_t value;
    if (getrandom(&value, sizeof value, 0) != sizeof value)
        abort();
    return value;
}

// The runtime learns that a thread has ended from the destructor of a thread-local object.
typedef struct destructor {
    void (*destroy)(void *);
    void *object;
    struct destructor *next;
} destructor;

static pthread_key_t destructors;

static void run_destructors(void *list) {
    for (destructor *d = list, *next; d; d = next) {
        next = d->next;
        d->destroy(d->object);
        free(d);
    }
}

__attribute__((constructor)) static void watch_threads(void) {
    if (pthread_key_create(&destructors, run_destructors) != 0)
        abort();
}

int __cxa_thread_atexit_impl(void (*destroy)(void *), void *object, void *library) {
    (void)library;
    destructor *added = malloc(sizeof *added);
    if (!added)
        abort();
    *added = (destructor){destroy, object, pthread_getspecific(destructors)};
    return pthread_setspecific(destructors, added);
}
