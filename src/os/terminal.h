// What the command line needs to know about where its output goes.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>

bool terminal_is_attached(FILE *stream);

// The number of columns, or 0 when `stream` is not a terminal.
size_t terminal_width(FILE *stream);

// Whether `stream` shows colour and the user wants it: not with NO_COLOR or TERM=dumb.
bool terminal_has_colour(FILE *stream);
