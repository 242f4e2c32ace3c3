// A channel is a named pipe that is open for overlapped transfers.
#pragma once

#include "os/target.h"

#include <windows.h>

#define PIPE_FOLDER "\\\\.\\pipe\\"

enum {
    PIPE_PATH_SIZE = sizeof PIPE_FOLDER + CHANNEL_NAME_SIZE
};

// Where a command listens for the call numbered `ticket`.
void pipe_path(uint64_t ticket, char path[PIPE_PATH_SIZE]);

// Only the low 32 bits of a handle count, even in a 64-bit process.
static inline HANDLE pipe_of(channel connection) {
    return LongToHandle(connection.handle);
}

static inline HANDLE process_of(const target *process) {
    return LongToHandle(process->handle);
}
