// Between the project's UTF-8 and errno, and the system's UTF-16 and error codes.
#pragma once

#include "base/buffer.h"
#include "base/failure.h"

#include <windows.h>

// The caller frees each result. NULL, with the last error set, when memory runs out.
wchar_t *windows_widen(const char *text);
char *windows_narrow(const wchar_t *text);

// The absolute form of `path`, which the system accepts at any length.
wchar_t *windows_path(const char *path);

// A variable of this process, or NULL if it is unset or empty.
char *windows_variable(const wchar_t *name);

// The errno closest to a system error.
int windows_errno(DWORD error);

// Sets `why` to the system's words for the error, and is false.
bool windows_fail(failure *why, DWORD error);
