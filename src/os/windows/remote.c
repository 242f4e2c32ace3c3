#include "os/windows/remote.h"

#include "base/vector.h"
#include "os/windows/text.h"

#include <psapi.h>
#include <string.h>
#include <winternl.h>

enum {
    MOST_LIBRARIES = 4096,
    LARGEST_ENVIRONMENT = 1 << 20,
};

// The headers stop just before the environment.
typedef struct {
    RTL_USER_PROCESS_PARAMETERS known;
    void *environment;
} parameters;

static bool read_parameters(HANDLE process, parameters *out) {
    PROCESS_BASIC_INFORMATION facts;
    PEB block;
    return NT_SUCCESS(NtQueryInformationProcess(process, ProcessBasicInformation, &facts,
                                                sizeof facts, NULL)) &&
           ReadProcessMemory(process, facts.PebBaseAddress, &block, sizeof block, NULL) &&
           ReadProcessMemory(process, block.ProcessParameters, out, sizeof *out, NULL);
}

// Ends with two NULs, whatever the process has there.
static wchar_t *read_text(HANDLE process, const void *address, size_t size) {
    wchar_t *text = calloc(size / sizeof *text + 3, sizeof *text);
    if (text && ReadProcessMemory(process, address, text, size, NULL))
        return text;
    free(text);
    return NULL;
}

char *remote_command_line(HANDLE process) {
    parameters its;
    if (!read_parameters(process, &its))
        return NULL;
    wchar_t *line = read_text(process, its.known.CommandLine.Buffer, its.known.CommandLine.Length);
    char *narrow = line ? windows_narrow(line) : NULL;
    free(line);
    return narrow;
}

static wchar_t *read_environment(HANDLE process) {
    parameters its;
    MEMORY_BASIC_INFORMATION region;
    if (!read_parameters(process, &its) ||
        !VirtualQueryEx(process, its.environment, &region, sizeof region))
        return NULL;
    size_t size = (uintptr_t)region.BaseAddress + region.RegionSize - (uintptr_t)its.environment;
    return read_text(process, its.environment, min(size, LARGEST_ENVIRONMENT));
}

char *remote_variable(HANDLE process, const char *name) {
    wchar_t *wanted = windows_widen(name);
    wchar_t *block = wanted ? read_environment(process) : NULL;
    char *value = NULL;
    for (const wchar_t *entry = block; entry && *entry && !value; entry += wcslen(entry) + 1)
        if (_wcsnicmp(entry, wanted, wcslen(wanted)) == 0 && entry[wcslen(wanted)] == L'=')
            value = windows_narrow(entry + wcslen(wanted) + 1);
    free(block);
    free(wanted);
    return value;
}

char *remote_library(HANDLE process, const char *name) {
    static HMODULE libraries[MOST_LIBRARIES];
    static wchar_t path[UNICODE_STRING_MAX_CHARS];
    DWORD size = 0;
    if (!EnumProcessModulesEx(process, libraries, sizeof libraries, &size, LIST_MODULES_ALL))
        return NULL;
    for (size_t i = 0; i < min(size / sizeof *libraries, MOST_LIBRARIES); i++) {
        char file[MAX_PATH];
        if (GetModuleBaseNameA(process, libraries[i], file, sizeof file) &&
            _stricmp(file, name) == 0 &&
            GetModuleFileNameExW(process, libraries[i], path, COUNT_OF(path)))
            return windows_narrow(path);
    }
    return NULL;
}
