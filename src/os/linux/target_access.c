// What a command does in the directory of a process's diagnostic socket: the one place that both
// are known to reach, whatever their users and namespaces.
#include "os/target.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/random.h>
#include <sys/sendfile.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

enum {
    WAITING_CALLERS = 16,
    COPY_STEP = 1 << 20
};

// Short enough for a socket's address however deep the directory lies.
static int address_of(const target *process, const char *name, struct sockaddr_un *address) {
    *address = (struct sockaddr_un){.sun_family = AF_UNIX};
    int length = snprintf(address->sun_path, sizeof address->sun_path, "/proc/self/fd/%d/%s",
                          process->directory, name);
    return length < (int)sizeof address->sun_path ? 0 : ENAMETOOLONG;
}

// Closes a connection that leads to any other process.
static bool keep_if_target(const target *process, channel connection) {
    struct ucred peer;
    socklen_t size = sizeof peer;
    if (getsockopt(connection.handle, SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 &&
        (uint32_t)peer.pid == process->pid)
        return true;
    channel_close(connection);
    return false;
}

int target_connect(const target *process, channel *connection) {
    struct sockaddr_un address;
    int error = address_of(process, process->socket_name, &address);
    if (!error)
        error = channel_connect(address.sun_path, connection);
    if (!error && !keep_if_target(process, *connection))
        error = ECONNREFUSED;
    return error;
}

static int draw_name(uint64_t *ticket, char name[CHANNEL_NAME_SIZE]) {
    if (getrandom(ticket, sizeof *ticket, 0) != sizeof *ticket)
        return errno;
    channel_listener_name(*ticket, name);
    return 0;
}

int target_listen(const target *process, uint64_t *ticket, channel *listener) {
    char name[CHANNEL_NAME_SIZE];
    struct sockaddr_un address;
    int error = draw_name(ticket, name);
    if (error || (error = address_of(process, name, &address)))
        return error;
    listener->handle = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (listener->handle < 0)
        return errno;
    // Open to the process whatever its user. target_accept turns all others away, which is safer
    // than changing the owner of a name in a directory that the process controls.
    mode_t mask = umask(0);
    error = bind(listener->handle, (struct sockaddr *)&address, sizeof address) == 0 ? 0 : errno;
    umask(mask);
    if (error) {
        channel_close(*listener);
    } else if (listen(listener->handle, WAITING_CALLERS) != 0) {
        error = errno;
        target_stop_listening(process, *ticket, *listener);
    }
    return error;
}

int target_accept(const target *process, channel listener, channel *connection) {
    do {
        connection->handle = accept4(listener.handle, NULL, NULL, SOCK_CLOEXEC);
        if (connection->handle < 0)
            return errno;
    } while (!keep_if_target(process, *connection));
    return 0;
}

void target_stop_listening(const target *process, uint64_t ticket, channel listener) {
    char name[CHANNEL_NAME_SIZE];
    channel_listener_name(ticket, name);
    unlinkat(process->directory, name, 0);
    channel_close(listener);
}

static int copy_contents(const char *path, int copy) {
    int original = open(path, O_RDONLY | O_CLOEXEC);
    if (original < 0)
        return errno;
    ssize_t moved = 0;
    do
        moved = sendfile(copy, original, NULL, COPY_STEP);
    while (moved > 0 || (moved < 0 && errno == EINTR));
    int error = moved < 0 ? errno : 0;
    close(original);
    return error;
}

int target_lend_file(const target *process, const char *path, char copy[TARGET_TEXT_SIZE]) {
    uint64_t ticket = 0;
    char name[CHANNEL_NAME_SIZE];
    int error = draw_name(&ticket, name);
    if (error)
        return error;
    snprintf(copy, TARGET_TEXT_SIZE, "%s%s.so", process->socket_directory, name);
    int file = openat(process->directory, strrchr(copy, '/') + 1,
                      O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR);
    if (file < 0)
        return errno;
    error = copy_contents(path, file);
    if (!error && fchmod(file, S_IRUSR | S_IRGRP | S_IROTH) != 0)
        error = errno;
    close(file);
    if (error)
        target_take_back(process, copy);
    return error;
}
