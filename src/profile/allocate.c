#include "profile/allocate.h"

#include "profile/progress.h"

#include <stdarg.h>
#include <stdio.h>

void allocation_failed(void) {
    progress_end();
    fputs("clrlens: out of memory; a shorter recording needs less\n", stderr);
    exit(EXIT_FAILURE);
}

void *allocate(size_t count, size_t size) {
    void *memory = calloc(count ? count : 1, size);
    allocated(memory);
    return memory;
}

char *allocate_text_list(const char *format, va_list arguments) {
    char *text = NULL;
    allocated(vasprintf(&text, format, arguments) >= 0);
    return text;
}

char *allocate_text(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *text = allocate_text_list(format, arguments);
    va_end(arguments);
    return text;
}
