#include "os/regular_file.h"

#include "os/file.h"

#include <sys/stat.h>

os_read_result os_read_regular_file(const char *path, size_t limit, buffer *out) {
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode))
        return OS_READ_MISSING;
    if ((uint64_t)status.st_size > limit)
        return OS_READ_TOO_LARGE;
    // Files of /proc claim to be empty, and reading some of them blocks.
    if (status.st_size == 0)
        return OS_READ_DONE;
    return os_file_read_all(path, limit, out, NULL) ? OS_READ_DONE : OS_READ_FAILED;
}
