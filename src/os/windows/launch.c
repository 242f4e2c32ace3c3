#include "os/launch.h"

#include "os/windows/arguments.h"
#include "os/windows/console.h"
#include "os/windows/programs.h"
#include "os/windows/text.h"

#include <errno.h>
#include <stdatomic.h>
#include <stdlib.h>

// Each process hears of Ctrl-C on a new thread, so the command may have died of it before we do.
#define LATE_EVENT_MS 500

static _Atomic uint64_t commands_until_ms = UINT64_MAX;

// The console tells the command too, which decides what becomes of it. To ignore Ctrl-C instead
// would be inherited.
static BOOL WINAPI leave_to_command(DWORD event) {
    if (event == CTRL_CLOSE_EVENT)
        Sleep(INFINITE);
    return GetTickCount64() < commands_until_ms;
}

static bool set_variable(const launch_variable *variable) {
    wchar_t *name = windows_widen(variable->name);
    wchar_t *value = variable->value ? windows_widen(variable->value) : NULL;
    bool converted = name && (value || !variable->value);
    bool set = converted && (SetEnvironmentVariableW(name, value) || !value);
    free(name);
    free(value);
    return set;
}

static const char *skip_arguments(const char *line, size_t *count) {
    buffer word = {0};
    size_t skipped = 0;
    for (; *line && skipped < *count; skipped++)
        line = arguments_take(line, skipped == 0, &word);
    buffer_free(&word);
    *count = skipped;
    return line;
}

// Programs split their line in different ways, so the command gets its part of ours as typed.
static const char *part_for(char *const *command, const char *line) {
    size_t ours = SIZE_MAX;
    skip_arguments(line, &ours);
    for (; *command; command++)
        ours--;
    return skip_arguments(line, &ours);
}

static int run_to_end(const char *path, const char *line, launch_outcome *outcome) {
    HANDLE process;
    int error = program_start(path, line, &process);
    if (error)
        return error;
    DWORD code = 0;
    WaitForSingleObject(process, INFINITE);
    GetExitCodeProcess(process, &code);
    CloseHandle(process);
    *outcome = (launch_outcome){.code = (int)code};
    return 0;
}

int launch_run(char *const *command, const launch_variable *variables, size_t variable_count,
               launch_outcome *outcome) {
    for (size_t i = 0; i < variable_count; i++)
        if (!set_variable(&variables[i]))
            return ENOMEM;
    char *path = launch_find_program(command[0]);
    if (!path)
        return errno;
    char *line = windows_narrow(GetCommandLineW());
    console_restore();
    SetConsoleCtrlHandler(leave_to_command, TRUE);
    int error = line ? run_to_end(path, part_for(command, line), outcome) : ENOMEM;
    commands_until_ms = GetTickCount64() + LATE_EVENT_MS;
    console_prepare();
    free(line);
    free(path);
    return error;
}

void launch_exit(launch_outcome outcome) {
    exit(outcome.code);
}

char *launch_absolute_path(const char *path) {
    wchar_t *full = windows_path(path);
    char *absolute = full ? windows_narrow(full) : NULL;
    free(full);
    return absolute;
}
