// The functions of libcurl that pushing calls.
//
// A distribution's libcurl brings some thirty libraries with it, and loading them would delay every
// command. So unless a small one is linked in, it is loaded when first asked for.
#pragma once

#include "base/failure.h"

#include <curl/curl.h>

#define LIBCURL_FUNCTIONS(X)                                                                       \
    X(easy_cleanup)                                                                                \
    X(easy_escape)                                                                                 \
    X(easy_getinfo)                                                                                \
    X(easy_init)                                                                                   \
    X(easy_perform)                                                                                \
    X(easy_setopt)                                                                                 \
    X(easy_strerror)                                                                               \
    X(free)                                                                                        \
    X(slist_append)                                                                                \
    X(slist_free_all)                                                                              \
    X(url)                                                                                         \
    X(url_cleanup)                                                                                 \
    X(url_set)

// NOLINTNEXTLINE(bugprone-macro-parentheses): it is a declaration
#define LIBCURL_MEMBER(name) __typeof__(curl_##name) *name;

typedef struct {
    LIBCURL_FUNCTIONS(LIBCURL_MEMBER)
} libcurl;

bool libcurl_load(libcurl *curl, failure *why);
