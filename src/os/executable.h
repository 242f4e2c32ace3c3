// What can be told about a program from its file.
#pragma once

#include <stdbool.h>

// Whether it is .NET compiled ahead of time, which has no runtime to load a profiler.
bool executable_is_native_aot(const char *path);
