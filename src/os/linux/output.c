#include "os/output.h"

#include "os/system.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

// Leaves the stream NULL when the path is not ours to replace, or its directory takes no new file.
static void open_draft(output_file *file) {
    struct stat status;
    bool exists = lstat(file->path, &status) == 0;
    if (exists && (!S_ISREG(status.st_mode) || access(file->path, W_OK) != 0))
        return;
    char *draft;
    if (asprintf(&draft, "%s.%08" PRIx32, file->path, (uint32_t)os_random()) < 0)
        return;
    file->stream = fopen(draft, "wbxe");
    if (!file->stream) {
        free(draft);
        return;
    }
    file->draft = draft;
    if (exists)
        fchmod(fileno(file->stream), status.st_mode & 0777);
}

bool output_open(output_file *file, const char *path, failure *why) {
    *file = (output_file){.path = path};
    open_draft(file);
    if (!file->stream)
        file->stream = fopen(path, "wbe");
    return file->stream || fail(why, "cannot write %s: %s", path, strerror(errno));
}

bool output_close(output_file *file, bool keep, failure *why) {
    bool written = !ferror(file->stream);
    written &= fclose(file->stream) == 0;
    if (keep && !(written && (!file->draft || rename(file->draft, file->path) == 0)))
        keep = fail(why, "cannot write %s: %s", file->path, strerror(errno));
    if (!keep && file->draft)
        unlink(file->draft);
    free(file->draft);
    *file = (output_file){0};
    return keep;
}

bool output_is_same_file(const char *path, const char *other) {
    struct stat a;
    struct stat b;
    return stat(path, &a) == 0 && stat(other, &b) == 0 && a.st_dev == b.st_dev &&
           a.st_ino == b.st_ino;
}
