// A channel is a named pipe that is open for overlapped transfers.
#pragma once

#include "os/channel.h"

#include <windows.h>

#define PIPE_FOLDER "\\\\.\\pipe\\"

// Only the low 32 bits of a handle count, even in a 64-bit process.
static inline HANDLE pipe_of(channel connection) {
    return LongToHandle(connection.handle);
}
