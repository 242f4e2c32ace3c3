// Patterns as users type them for methods, types and threads.
#pragma once

#include <stdbool.h>

// Whether the whole text matches. `*` is any run of characters and `?` any one. All else is
// literal, brackets too, since C# names are full of them. ASCII letters match in either case.
bool glob_matches(const char *pattern, const char *text);
