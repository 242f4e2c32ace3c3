// A shared library that a command loads only when it needs it.
#pragma once

#include "base/failure.h"

// `name` is what the system's loader looks for. The library stays loaded.
void *library_load(const char *name, failure *why);

// NULL if the library has no such function.
void *library_function(void *library, const char *name);
