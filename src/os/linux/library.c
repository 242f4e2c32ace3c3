#include "os/library.h"

#include <dlfcn.h>

void *library_load(const char *name, failure *why) {
    void *library = dlopen(name, RTLD_LAZY);
    if (!library)
        failure_set(why, "%s", dlerror());
    return library;
}

void *library_function(void *library, const char *name) {
    return dlsym(library, name);
}
