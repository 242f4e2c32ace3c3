#include "base/failure.h"

#include <stdarg.h>
#include <stdio.h>

void failure_set(failure *f, const char *format, ...) {
    if (!f)
        return;
    failure written;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(written.message, sizeof written.message, format, arguments);
    va_end(arguments);
    *f = written;
}
