#include "os/windows/handles.h"

#include <stdlib.h>

// The C runtime's free may change the last error.
static void release(wchar_t *path) {
    DWORD error = GetLastError();
    free(path);
    SetLastError(error);
}

HANDLE handle_open(const char *path, DWORD access, DWORD disposition,
                   PSECURITY_DESCRIPTOR security) {
    wchar_t *full = windows_path(path);
    if (!full)
        return NULL;
    SECURITY_ATTRIBUTES attributes = {sizeof attributes, security, FALSE};
    // A path may name a pipe, whose server must not get to act as us.
    DWORD flags = FILE_ATTRIBUTE_NORMAL | SECURITY_SQOS_PRESENT | SECURITY_IDENTIFICATION;
    HANDLE handle =
        CreateFileW(full, access, FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE,
                    &attributes, disposition, flags, NULL);
    release(full);
    return handle == INVALID_HANDLE_VALUE ? NULL : handle;
}

DWORD handle_attributes(const char *path) {
    wchar_t *full = windows_path(path);
    DWORD attributes = full ? GetFileAttributesW(full) : INVALID_FILE_ATTRIBUTES;
    release(full);
    return attributes;
}

bool handle_rename(const char *from, const char *to) {
    wchar_t *old_path = windows_path(from);
    wchar_t *new_path = windows_path(to);
    bool moved = old_path && new_path && MoveFileExW(old_path, new_path, MOVEFILE_REPLACE_EXISTING);
    release(old_path);
    release(new_path);
    return moved;
}
