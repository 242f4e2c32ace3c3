// Lines of text for people. Whatever goes into them is escaped.
#pragma once

#include <stdio.h>

typedef enum {
    STYLE_PLAIN,
    STYLE_STRONG,
    STYLE_FAINT,
    STYLE_WARNING,
} print_style;

// Prints the line and a line break, in the style if `out` shows colour.
void print_line(FILE *out, print_style style, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
