// Another process, seen from the command line: whether it is .NET, and the ways into it. It may
// belong to another user and have its own PID, mount and network namespaces.
#pragma once

#include "base/failure.h"
#include "os/channel.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef enum target_state {
    TARGET_REACHABLE,
    TARGET_GONE,
    TARGET_IS_THREAD, // of the process in `pid`
    TARGET_NOT_DOTNET,
    TARGET_FRAMEWORK, // .NET Framework, which has no diagnostic socket
    TARGET_STARTING,
    TARGET_STOPPED,
    TARGET_OTHER_USER,
    TARGET_NO_SOCKET,      // the runtime does not listen
    TARGET_SOCKET_REMOVED, // it does, but the file has been deleted
} target_state;

enum {
    TARGET_PATH_SIZE = 256,
    TARGET_TEXT_SIZE = 1024
};

typedef struct target {
    uint32_t pid;
    uint32_t user;
    uint64_t age_ms;
    char socket_directory[TARGET_PATH_SIZE]; // as the process names it, ending in a slash
    char socket_name[TARGET_PATH_SIZE];
    int root;      // Linux: its file system
    int directory; // Linux: that of its socket
    int handle;    // Windows: the process itself
} target;

// The parts of messages that differ between systems.
typedef struct {
    const char *superuser;
    const char *no_socket;
} target_wording;

extern const target_wording target_words;

// Every process there is, in ascending order; the caller frees the list. NULL on failure.
uint32_t *target_list(size_t *count);

// Looks the process up without disturbing it. Call target_close whatever the answer.
target_state target_open(uint32_t pid, target *process);
void target_close(target *process);

// The texts below come from the process and may hold anything. They are cut to fit.
void target_command(const target *process, char text[TARGET_TEXT_SIZE]);
void target_user_name(const target *process, char text[TARGET_TEXT_SIZE]);

// A variable the process was started with. False when it is unset or cannot be read.
bool target_variable(const target *process, const char *name, char text[TARGET_TEXT_SIZE]);

// Whether `path` is the same file for the process as for us.
bool target_shares_file(const target *process, const char *path);

// The path of the agent that suits the process, for the caller to free: `agent`, which is ours, or
// one beside it. NULL if there is none.
char *target_agent_for(const target *process, const char *agent, failure *why);

// The name under which the process's loader finds an agent that it already has, wherever that came
// from. `agent` is the path of ours.
void target_agent_name(const target *process, const char *agent, char name[TARGET_TEXT_SIZE]);

// Says why the process may have been unable to load the agent, and is false.
bool target_explain_no_library(const target *process, failure *why);

// The rest return 0 or an errno.

// Connects to the runtime's diagnostic socket.
int target_connect(const target *process, channel *connection);

// Listens for the process's channel_call_back(ticket). target_accept takes only that process's
// call; target_stop_listening leaves nothing behind.
int target_listen(const target *process, uint64_t *ticket, channel *listener);
int target_accept(const target *process, channel listener, channel *connection);
void target_stop_listening(const target *process, uint64_t ticket, channel listener);

// Copies `path` beside the socket, where the process can read it as `copy`, until target_take_back.
// That leaves a copy which the process's loader still needs.
int target_lend_file(const target *process, const char *path, char copy[TARGET_TEXT_SIZE]);
void target_take_back(const target *process, const char *copy);
