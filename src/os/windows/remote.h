// Reads what the loader keeps in another process. The handle must allow queries and reading.
#pragma once

#include <stdbool.h>
#include <windows.h>

// The caller frees each result, which is NULL if there is none or it cannot be read.

char *remote_command_line(HANDLE process);
char *remote_variable(HANDLE process, const char *name);

// The path of the loaded library whose file has this name.
char *remote_library(HANDLE process, const char *name);
