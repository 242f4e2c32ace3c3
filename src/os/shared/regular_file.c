#include "os/regular_file.h"

#include "os/file.h"

os_read_result os_read_regular_file(const char *path, size_t limit, buffer *out) {
    uint64_t size;
    if (!os_file_size(path, &size))
        return OS_READ_MISSING;
    if (size > limit)
        return OS_READ_TOO_LARGE;
    // Files of /proc claim to be empty, and reading some of them blocks.
    if (size == 0)
        return OS_READ_DONE;
    return os_file_read_all(path, limit, out, NULL) ? OS_READ_DONE : OS_READ_FAILED;
}
