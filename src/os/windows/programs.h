// Starting other programs.
#pragma once

#include <windows.h>

// Starts the program at `path`, which gets our stdin, stdout and stderr. `line` is its command
// line. A batch file gets the arguments of that line, quoted so that its shell runs none of them.
// Returns 0 or an errno.
int program_start(const char *path, const char *line, HANDLE *process);
