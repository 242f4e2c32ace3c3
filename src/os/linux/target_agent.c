// Which agent a process needs, and how its C library finds one that is loaded.
#include "os/linux/libc.h"
#include "os/target.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define SONAME "libclrlens.so"
#define DELETED " (deleted)"

typedef struct {
    const char *libc;
    char agent[TARGET_TEXT_SIZE]; // as the process names it; "" if it has none
} loaded_files;

static bool starts_with(const char *text, const char *prefix) {
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

// A process that may not be inspected is taken to have our C library.
static loaded_files read_maps(const target *process) {
    char path[TARGET_PATH_SIZE];
    snprintf(path, sizeof path, "/proc/%" PRIu32 "/maps", process->pid);
    FILE *maps = fopen(path, "re");
    loaded_files found = {.libc = LIBC_NAME};
    if (maps)
        found.libc = "glibc";
    char *line = NULL;
    for (size_t room = 0; maps && getline(&line, &room, maps) > 0;) {
        const char *file = strchr(line, '/');
        if (!file)
            continue;
        const char *name = strrchr(file, '/') + 1;
        // Alpine's name for it, and Debian's.
        if (starts_with(name, "ld-musl-") || strstr(file, "-linux-musl/libc.so"))
            found.libc = "musl";
        if (!found.agent[0] && (starts_with(name, "libclrlens") || starts_with(name, "clrlens-")) &&
            strstr(name, ".so"))
            snprintf(found.agent, sizeof found.agent, "%.*s", (int)strcspn(file, "\n"), file);
    }
    free(line);
    if (maps)
        fclose(maps);
    return found;
}

// glibc knows a loaded library by its soname. musl knows it only by opening its file again.
static bool finds_by_file(const loaded_files *files) {
    return strcmp(files->libc, "musl") == 0;
}

char *target_agent_for(const target *process, const char *agent, failure *why) {
    loaded_files files = read_maps(process);
    if (finds_by_file(&files) && strstr(files.agent, DELETED)) {
        failure_set(why,
                    "it holds the agent %s, which musl cannot find again without its file; "
                    "restart the process",
                    files.agent);
        return NULL;
    }
    bool is_ours = strcmp(files.libc, LIBC_NAME) == 0;
    char *path = NULL;
    if (asprintf(&path, "%.*s%s%s.so", (int)(strlen(agent) - strlen(".so")), agent,
                 is_ours ? "" : "-", is_ours ? "" : files.libc) < 0) {
        failure_set(why, "out of memory");
        return NULL;
    }
    if (files.agent[0] || access(path, R_OK) == 0)
        return path;
    failure_set(why,
                "it runs on %s, and %s is missing; copy the " SONAME
                " of clrlens for %s there, or use that clrlens",
                files.libc, path, files.libc);
    free(path);
    return NULL;
}

void target_agent_name(const target *process, const char *agent, char name[TARGET_TEXT_SIZE]) {
    loaded_files files = read_maps(process);
    const char *file = files.agent[0]                       ? files.agent
                       : target_shares_file(process, agent) ? agent
                                                            : SONAME;
    snprintf(name, TARGET_TEXT_SIZE, "%s", finds_by_file(&files) ? file : SONAME);
}

void target_take_back(const target *process, const char *copy) {
    loaded_files files = read_maps(process);
    const char *name = strrchr(copy, '/') + 1;
    if (!finds_by_file(&files) || !strstr(files.agent, name))
        unlinkat(process->directory, name, 0);
}

bool target_explain_no_library(const target *process, failure *why) {
    return fail(why,
                "it could not load the agent from %s, which may be mounted noexec, or its C "
                "library is older than the agent needs; make clrlens's folder visible to it under "
                "the same path",
                process->socket_directory);
}
