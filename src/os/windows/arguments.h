// A Windows process gets one command line, which it splits into arguments itself.
#pragma once

#include "base/buffer.h"

// Appends the first argument of `line` and a NUL, and returns where the next begins. The program's
// name, which comes first, follows simpler rules than the rest.
const char *arguments_take(const char *line, bool is_program, buffer *out);
