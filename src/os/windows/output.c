#include "os/output.h"

#include "os/file.h"
#include "os/system.h"
#include "os/windows/handles.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <io.h>
#include <stdlib.h>
#include <string.h>

static bool fail_to_write(const char *path, failure *why) {
    failure cause;
    windows_fail(&cause, GetLastError());
    return fail(why, "cannot write %s: %s", path, cause.message);
}

// NULL when the path is not ours to replace, or its directory takes no new file.
static HANDLE open_draft(output_file *file) {
    HANDLE old = handle_open(file->path, GENERIC_WRITE, OPEN_EXISTING, NULL);
    if (!old && GetLastError() != ERROR_FILE_NOT_FOUND)
        return NULL;
    // A pipe or a device may not take a second opening.
    if (old && GetFileType(old) != FILE_TYPE_DISK)
        return old;
    _Alignas(void *) char rights[4096];
    DWORD size;
    bool has_rights = old && GetKernelObjectSecurity(old, DACL_SECURITY_INFORMATION, rights,
                                                     sizeof rights, &size);
    if (old)
        CloseHandle(old);
    if (old && handle_attributes(file->path) & FILE_ATTRIBUTE_REPARSE_POINT)
        return NULL;

    buffer draft = {0};
    buffer_format(&draft, "%s.%08" PRIx32, file->path, (uint32_t)os_random());
    HANDLE handle =
        handle_open(buffer_text(&draft), GENERIC_WRITE, CREATE_NEW, has_rights ? rights : NULL);
    if (handle)
        file->draft = buffer_take(&draft);
    buffer_free(&draft);
    return handle;
}

bool output_open(output_file *file, const char *path, failure *why) {
    *file = (output_file){.path = path};
    HANDLE handle = open_draft(file);
    if (!handle && !(handle = handle_open(path, GENERIC_WRITE, CREATE_ALWAYS, NULL)))
        return fail_to_write(path, why);
    file->stream = _fdopen(_open_osfhandle((intptr_t)handle, _O_BINARY), "wb");
    return file->stream || fail(why, "cannot write %s: %s", path, strerror(errno));
}

bool output_close(output_file *file, bool keep, failure *why) {
    bool written = !ferror(file->stream);
    if ((fclose(file->stream) != 0 || !written) && keep)
        keep = fail(why, "cannot write %s: %s", file->path, strerror(errno));
    if (keep && file->draft && !handle_rename(file->draft, file->path))
        keep = fail_to_write(file->path, why);
    if (!keep && file->draft)
        os_file_remove(file->draft);
    free(file->draft);
    *file = (output_file){0};
    return keep;
}

static bool identify(const char *path, BY_HANDLE_FILE_INFORMATION *facts) {
    HANDLE handle = handle_open(path, FILE_READ_ATTRIBUTES, OPEN_EXISTING, NULL);
    bool known = handle && GetFileInformationByHandle(handle, facts);
    if (handle)
        CloseHandle(handle);
    return known;
}

bool output_is_same_file(const char *path, const char *other) {
    BY_HANDLE_FILE_INFORMATION a;
    BY_HANDLE_FILE_INFORMATION b;
    return identify(path, &a) && identify(other, &b) &&
           a.dwVolumeSerialNumber == b.dwVolumeSerialNumber &&
           a.nFileIndexHigh == b.nFileIndexHigh && a.nFileIndexLow == b.nFileIndexLow;
}
