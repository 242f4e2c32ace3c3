#include "os/tasks.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

size_t os_task_count(void) {
    struct stat status;
    return stat("/proc/self/task", &status) == 0 && status.st_nlink > 2 ? status.st_nlink - 2 : 0;
}

bool os_each_task(void (*visit)(void *context, uint32_t id), void *context) {
    DIR *tasks = opendir("/proc/self/task");
    if (!tasks)
        return false;
    for (const struct dirent *task; (task = readdir(tasks));)
        if (task->d_name[0] != '.')
            visit(context, (uint32_t)strtoul(task->d_name, NULL, 10));
    closedir(tasks);
    return true;
}

bool os_task_exists(uint32_t id) {
    return syscall(SYS_tgkill, getpid(), id, 0) == 0 || errno != ESRCH;
}

bool os_task_is_first(uint32_t id) {
    return id == (uint32_t)getpid();
}

// Reads a file of one line, and drops the line's end.
static bool read_line(uint32_t id, const char *file, char *line, size_t capacity) {
    char path[64];
    snprintf(path, sizeof path, "/proc/self/task/%u/%s", id, file);
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return false;
    ssize_t size = read(descriptor, line, capacity);
    close(descriptor);
    if (size > 0)
        line[size - 1] = 0;
    return size > 0;
}

bool os_task_name(uint32_t id, char name[OS_TASK_NAME_SIZE]) {
    return read_line(id, "comm", name, OS_TASK_NAME_SIZE);
}

os_task_state os_task_inspect(uint32_t id, os_registers *registers) {
    // "running", or the system call and its arguments, then sp and pc.
    char line[256];
    if (!read_line(id, "syscall", line, sizeof line))
        return OS_TASK_UNKNOWN;
    char *pc = strrchr(line, ' ');
    if (!pc)
        return OS_TASK_RUNNABLE;
    *pc = 0;
    const char *sp = strrchr(line, ' ');
    if (!sp)
        return OS_TASK_UNKNOWN;
    *registers = (os_registers){.pc = strtoull(pc + 1, NULL, 16), .sp = strtoull(sp, NULL, 16)};
    return OS_TASK_BLOCKED;
}
