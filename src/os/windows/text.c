#include "os/windows/text.h"

#include "base/vector.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <wchar.h>

// mingw-w64 10 lacks these.
#define ERROR_ELEVATION_REQUIRED 740
#define ERROR_DISK_QUOTA_EXCEEDED 1295

static wchar_t *allocate_units(size_t count) {
    wchar_t *units = calloc(count, sizeof *units);
    if (!units)
        SetLastError(ERROR_NOT_ENOUGH_MEMORY);
    return units;
}

wchar_t *windows_widen(const char *text) {
    size_t count = strlen(text) + 1;
    wchar_t *units = allocate_units(count);
    if (units)
        MultiByteToWideChar(CP_UTF8, 0, text, -1, units, (int)count);
    return units;
}

char *windows_narrow(const wchar_t *text) {
    buffer bytes = {0};
    buffer_add_utf16(&bytes, text, wcslen(text));
    char *narrow = buffer_take(&bytes);
    if (!narrow)
        SetLastError(ERROR_NOT_ENOUGH_MEMORY);
    return narrow;
}

// Past MAX_PATH, C:\a must be written \\?\C:\a, and \\server\a must be written \\?\UNC\server\a.
static void lift_length_limit(wchar_t *full, size_t length) {
    bool is_share = full[0] == L'\\';
    if (length < MAX_PATH || (is_share && wcschr(L"?.", full[2])))
        return;
    const wchar_t *prefix = is_share ? L"\\\\?\\UNC" : L"\\\\?\\";
    wmemmove(full + wcslen(prefix), full + is_share, length + 1 - is_share);
    wmemcpy(full, prefix, wcslen(prefix));
}

wchar_t *windows_path(const char *path) {
    wchar_t *typed = windows_widen(path);
    DWORD room = typed ? GetFullPathNameW(typed, 0, NULL, NULL) : 0;
    wchar_t *full = room ? allocate_units(room + sizeof "\\\\?\\UNC") : NULL;
    DWORD length = full ? GetFullPathNameW(typed, room, full, NULL) : 0;
    free(typed);
    if (length && length < room) {
        lift_length_limit(full, length);
        return full;
    }
    free(full);
    SetLastError(ERROR_INVALID_NAME);
    return NULL;
}

char *windows_variable(const wchar_t *name) {
    DWORD room = GetEnvironmentVariableW(name, NULL, 0);
    wchar_t *units = room ? allocate_units(room) : NULL;
    DWORD length = units ? GetEnvironmentVariableW(name, units, room) : 0;
    char *value = length && length < room ? windows_narrow(units) : NULL;
    free(units);
    return value;
}

static const struct {
    DWORD error;
    int number;
} errnos[] = {
    {ERROR_FILE_NOT_FOUND, ENOENT},
    {ERROR_PATH_NOT_FOUND, ENOENT},
    {ERROR_INVALID_NAME, ENOENT},
    {ERROR_ACCESS_DENIED, EACCES},
    {ERROR_ELEVATION_REQUIRED, EACCES},
    {ERROR_SHARING_VIOLATION, EBUSY},
    {ERROR_NOT_ENOUGH_MEMORY, ENOMEM},
    {ERROR_OUTOFMEMORY, ENOMEM},
    {ERROR_DISK_FULL, ENOSPC},
    {ERROR_HANDLE_DISK_FULL, ENOSPC},
    {ERROR_DISK_QUOTA_EXCEEDED, ENOSPC},
    {ERROR_FILE_TOO_LARGE, ENOSPC},
    {ERROR_BAD_EXE_FORMAT, ENOEXEC},
    {ERROR_EXE_MACHINE_TYPE_MISMATCH, ENOEXEC},
    {ERROR_FILENAME_EXCED_RANGE, ENAMETOOLONG},
    {ERROR_BROKEN_PIPE, EPIPE},
    {ERROR_NO_DATA, EPIPE},
    {ERROR_PIPE_NOT_CONNECTED, EPIPE},
    {ERROR_PIPE_BUSY, EAGAIN},
    {ERROR_OPERATION_ABORTED, ETIMEDOUT},
};

int windows_errno(DWORD error) {
    for (size_t i = 0; i < COUNT_OF(errnos); i++)
        if (errnos[i].error == error)
            return errnos[i].number;
    return EIO;
}

bool windows_fail(failure *why, DWORD error) {
    wchar_t words[256];
    DWORD flags =
        FORMAT_MESSAGE_FROM_SYSTEM | FORMAT_MESSAGE_IGNORE_INSERTS | FORMAT_MESSAGE_MAX_WIDTH_MASK;
    DWORD length = why ? FormatMessageW(flags, NULL, error, 0, words, COUNT_OF(words), NULL) : 0;
    while (length && wcschr(L". \r\n", words[length - 1]))
        length--;
    buffer text = {0};
    buffer_add_utf16(&text, words, length);
    if (!length)
        buffer_format(&text, "error %lu", error);
    failure_set(why, "%s", buffer_text(&text));
    buffer_free(&text);
    return false;
}
