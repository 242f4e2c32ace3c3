// Opening files by their UTF-8 paths.
#pragma once

#include "os/windows/text.h"

// As CreateFile, but NULL on failure. Others may read, write, rename and delete the file
// meanwhile, and no child inherits the handle. `security` may be NULL.
HANDLE handle_open(const char *path, DWORD access, DWORD disposition,
                   PSECURITY_DESCRIPTOR security);

// INVALID_FILE_ATTRIBUTES if there is no such file.
DWORD handle_attributes(const char *path);

// Replaces `to` if it exists.
bool handle_rename(const char *from, const char *to);
