// Reads a file whose path came from a PDB or a recording, and so may name anything.
#pragma once

#include "base/buffer.h"

typedef enum {
    OS_READ_DONE,
    OS_READ_MISSING, // or it is a directory, a pipe or a device, which is not opened
    OS_READ_TOO_LARGE,
    OS_READ_FAILED,
} os_read_result;

// Appends the file's contents to `out`.
os_read_result os_read_regular_file(const char *path, size_t limit, buffer *out);
