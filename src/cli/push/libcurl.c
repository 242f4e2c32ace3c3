#include "cli/push/libcurl.h"

#include "os/library.h"

#ifdef CURL_STATICLIB

#define LINKED(name) curl->name = curl_##name;

bool libcurl_load(libcurl *curl, failure *why) {
    (void)why;
    LIBCURL_FUNCTIONS(LINKED)
    return true;
}

#else

#define LOADED(name)                                                                               \
    &&(curl->name = (__typeof__(curl->name))library_function(library, "curl_" #name))

bool libcurl_load(libcurl *curl, failure *why) {
    void *library = library_load("libcurl.so.4", why);
    if (!library)
        return fail(why, "it needs libcurl; install the package libcurl4 or libcurl (%s)",
                    why->message);
    return (true LIBCURL_FUNCTIONS(LOADED)) || fail(why, "it needs libcurl 7.62 or later");
}

#endif
