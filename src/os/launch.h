// Running the profiled command so that, to its caller, clrlens is not there: the command gets our
// stdin, stdout, stderr and signals, and we end the way it did. For the command line only.
#pragma once

#include <stdbool.h>
#include <stddef.h>

typedef struct {
    const char *name;
    const char *value; // NULL removes the variable
} launch_variable;

typedef struct {
    int code;   // the exit code, when `signal` is 0
    int signal; // the signal that ended the command
} launch_outcome;

// How the profiling variables of this system's runtimes begin, up to a NULL.
extern const char *const launch_variable_prefixes[];

// Runs `command`, which is looked up on PATH, until that one process ends; its children may live
// on. `command` is the last of our own arguments, up to their NULL. Returns 0, or the errno of a
// command that could not start.
int launch_run(char *const *command, const launch_variable *variables, size_t variable_count,
               launch_outcome *outcome);

// Ends this process with the same exit code or signal.
_Noreturn void launch_exit(launch_outcome outcome);

// The paths below are the caller's to free.

// The file that `launch_run` would execute for `name`; or NULL, with the cause in errno.
char *launch_find_program(const char *name);

// The absolute path of the agent library that came with this executable, or NULL.
char *launch_find_agent(void);

// The value of a runtime's PROFILER_PATH variable with this suffix, such as "" or "_32", that makes
// it load `agent` or the one beside that for its processor. NULL if the variable should not be set.
char *launch_agent_for(const char *agent, const char *suffix);

// `path` as a process in any directory can use it. It need not exist. NULL on failure.
char *launch_absolute_path(const char *path);
