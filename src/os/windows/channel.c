// A file travels as the number of a handle that the sender has put into the receiver's process.
// That number goes before the data, so only the pipe's server can send a file, and the receiver
// must ask for one exactly when it comes.
#include "os/windows/handles.h"
#include "os/windows/pipes.h"

#include <errno.h>
#include <string.h>

void pipe_path(uint64_t ticket, char path[PIPE_PATH_SIZE]) {
    memcpy(path, PIPE_FOLDER, sizeof PIPE_FOLDER);
    channel_listener_name(ticket, path + strlen(PIPE_FOLDER));
}

int channel_call_back(uint64_t ticket, channel *connection) {
    char path[PIPE_PATH_SIZE];
    pipe_path(ticket, path);
    return channel_connect(path, connection);
}

int channel_connect(const char *path, channel *connection) {
    // Whoever serves the pipe may learn who we are, but not act as us.
    DWORD flags = FILE_FLAG_OVERLAPPED | SECURITY_SQOS_PRESENT | SECURITY_IDENTIFICATION;
    HANDLE pipe =
        CreateFileA(path, GENERIC_READ | GENERIC_WRITE, 0, NULL, OPEN_EXISTING, flags, NULL);
    connection->handle = HandleToLong(pipe);
    return pipe == INVALID_HANDLE_VALUE ? windows_errno(GetLastError()) : 0;
}

static int transfer(channel connection, bool is_sending, char *data, size_t size, int timeout_ms) {
    HANDLE pipe = pipe_of(connection);
    OVERLAPPED job = {.hEvent = CreateEventW(NULL, TRUE, FALSE, NULL)};
    if (!job.hEvent)
        return ENOMEM;
    int error = 0;
    for (size_t done = 0; done < size && !error;) {
        DWORD count = (DWORD)(size - done);
        bool going = (is_sending ? WriteFile(pipe, data + done, count, NULL, &job)
                                 : ReadFile(pipe, data + done, count, NULL, &job)) ||
                     GetLastError() == ERROR_IO_PENDING;
        if (going && WaitForSingleObject(job.hEvent, (DWORD)timeout_ms) != WAIT_OBJECT_0)
            CancelIoEx(pipe, &job);
        if (going && GetOverlappedResult(pipe, &job, &count, TRUE))
            done += count;
        else
            error = windows_errno(GetLastError());
    }
    CloseHandle(job.hEvent);
    return error;
}

static int hand_over(channel connection, int file, int timeout_ms) {
    ULONG pid = 0;
    HANDLE receiver = GetNamedPipeClientProcessId(pipe_of(connection), &pid)
                          ? OpenProcess(PROCESS_DUP_HANDLE, FALSE, pid)
                          : NULL;
    if (!receiver)
        return windows_errno(GetLastError());
    HANDLE theirs = NULL;
    int error = DuplicateHandle(GetCurrentProcess(), LongToHandle(file), receiver, &theirs, 0,
                                FALSE, DUPLICATE_SAME_ACCESS)
                    ? 0
                    : windows_errno(GetLastError());
    CloseHandle(receiver);
    int number = HandleToLong(theirs);
    return error ? error : transfer(connection, true, (char *)&number, sizeof number, timeout_ms);
}

int channel_send(channel connection, const void *data, size_t size, int file, int timeout_ms) {
    int error = file == CHANNEL_NO_FILE ? 0 : hand_over(connection, file, timeout_ms);
    return error ? error : transfer(connection, true, (char *)data, size, timeout_ms);
}

int channel_receive(channel connection, void *data, size_t size, int *file, int timeout_ms) {
    int error = file ? transfer(connection, false, (char *)file, sizeof *file, timeout_ms) : 0;
    if (!error && (error = transfer(connection, false, data, size, timeout_ms)) && file)
        channel_close_file(*file);
    if (error && file)
        *file = CHANNEL_NO_FILE;
    return error;
}

void channel_close(channel connection) {
    CloseHandle(pipe_of(connection));
}

int channel_open_file(const char *path, int *file) {
    HANDLE handle = handle_open(path, GENERIC_READ | GENERIC_WRITE, OPEN_EXISTING, NULL);
    *file = handle ? HandleToLong(handle) : CHANNEL_NO_FILE;
    return handle ? 0 : windows_errno(GetLastError());
}

void channel_close_file(int file) {
    CloseHandle(LongToHandle(file));
}
