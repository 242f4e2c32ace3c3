// The pipes between a command and a process, and the agent that suits that process.
#include "os/system.h"
#include "os/windows/access.h"
#include "os/windows/agents.h"
#include "os/windows/pipes.h"
#include "os/windows/remote.h"
#include "os/windows/text.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    PIPE_BUFFER_SIZE = 1 << 16,
    BUSY_TIMEOUT_MS = 15000,
};

static int create_pipe(uint64_t ticket, PSECURITY_DESCRIPTOR security, channel *listener) {
    char path[PIPE_PATH_SIZE];
    pipe_path(ticket, path);
    SECURITY_ATTRIBUTES attributes = {sizeof attributes, security, FALSE};
    HANDLE pipe = CreateNamedPipeA(
        path, PIPE_ACCESS_DUPLEX | FILE_FLAG_OVERLAPPED | FILE_FLAG_FIRST_PIPE_INSTANCE,
        PIPE_REJECT_REMOTE_CLIENTS, 1, PIPE_BUFFER_SIZE, PIPE_BUFFER_SIZE, 0, &attributes);
    listener->handle = HandleToLong(pipe);
    return pipe == INVALID_HANDLE_VALUE ? windows_errno(GetLastError()) : 0;
}

int target_connect(const target *process, channel *connection) {
    int error = channel_connect(process->socket_name, connection);
    // The runtime takes one caller at a time.
    while (error == EAGAIN && WaitNamedPipeA(process->socket_name, BUSY_TIMEOUT_MS))
        error = channel_connect(process->socket_name, connection);
    if (error)
        return error;
    ULONG server = 0;
    if (GetNamedPipeServerProcessId(pipe_of(*connection), &server) && server == process->pid)
        return 0;
    channel_close(*connection);
    return EACCES;
}

int target_listen(const target *process, uint64_t *ticket, channel *listener) {
    access_user room;
    PSECURITY_DESCRIPTOR security = access_private(access_user_of(process_of(process), &room));
    *ticket = os_random();
    int error = security ? create_pipe(*ticket, security, listener) : EACCES;
    LocalFree(security);
    return error;
}

// The pipe's one instance is both the listener and the connection.
int target_accept(const target *process, channel listener, channel *connection) {
    ULONG caller = 0;
    if (!GetNamedPipeClientProcessId(pipe_of(listener), &caller) || caller != process->pid)
        return EAGAIN;
    HANDLE self = GetCurrentProcess();
    HANDLE pipe;
    if (!DuplicateHandle(self, pipe_of(listener), self, &pipe, 0, FALSE, DUPLICATE_SAME_ACCESS))
        return windows_errno(GetLastError());
    connection->handle = HandleToLong(pipe);
    return 0;
}

void target_stop_listening(const target *process, uint64_t ticket, channel listener) {
    (void)process, (void)ticket;
    channel_close(listener);
}

static bool is_32_bit(const target *process) {
    BOOL emulated = FALSE;
    return IsWow64Process(process_of(process), &emulated) && emulated;
}

char *target_agent_for(const target *process, const char *agent, failure *why) {
    char *path = agent_beside(agent, is_32_bit(process));
    if (!path)
        target_explain_no_library(process, why);
    return path;
}

// A bare name would send the process's loader searching its folders.
void target_agent_name(const target *process, const char *agent, char name[TARGET_TEXT_SIZE]) {
    char *path = remote_library(process_of(process), agent_file(is_32_bit(process)));
    if (!path)
        path = agent_beside(agent, is_32_bit(process));
    snprintf(name, TARGET_TEXT_SIZE, "%s", path ? path : agent);
    free(path);
}

bool target_shares_file(const target *process, const char *path) {
    (void)path;
    return !is_32_bit(process);
}

// Windows could not remove a copy once it is loaded, so the process gets the file where it is.
int target_lend_file(const target *process, const char *path, char copy[TARGET_TEXT_SIZE]) {
    target_agent_name(process, path, copy);
    return 0;
}

void target_take_back(const target *process, const char *copy) {
    (void)process, (void)copy;
}

bool target_explain_no_library(const target *process, failure *why) {
    return fail(why,
                "it could not load %s; put clrlens, with both agents, in a folder that the "
                "process's user can read",
                agent_file(is_32_bit(process)));
}
