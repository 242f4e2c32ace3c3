// A file that a command writes for the user. What was at its path stays until the new one is whole.
#pragma once

#include "base/failure.h"

#include <stdio.h>

typedef struct {
    FILE *stream;
    const char *path;
    char *draft; // where it is written meanwhile; NULL for a device, pipe or link
} output_file;

// `path` must outlive the file. Failures name it.
bool output_open(output_file *file, const char *path, failure *why);

// Puts the file in place if `keep` is set and every write succeeded, and returns whether it did.
bool output_close(output_file *file, bool keep, failure *why);

// Whether both paths lead to one existing file.
bool output_is_same_file(const char *path, const char *other);
