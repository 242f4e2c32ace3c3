#include "os/windows/agents.h"

#include "base/glob.h"
#include "base/vector.h"
#include "os/file.h"
#include "os/launch.h"
#include "os/windows/text.h"

#include <string.h>

const char *const launch_variable_prefixes[] = {"CORECLR", "COR", NULL};

const char *agent_file(bool is_32_bit) {
    return is_32_bit ? "clrlens-x86.dll" : "clrlens-x64.dll";
}

static char *in_folder(const char *folder, size_t length, bool is_32_bit) {
    buffer path = {0};
    bool has_slash = !length || strchr("\\/", folder[length - 1]);
    buffer_format(&path, "%.*s%s%s", (int)length, folder, has_slash ? "" : "\\",
                  agent_file(is_32_bit));
    return buffer_take(&path);
}

static size_t folder_length(const char *path) {
    size_t length = strlen(path);
    while (length && !strchr("\\/", path[length - 1]))
        length--;
    return length;
}

char *agent_beside(const char *agent, bool is_32_bit) {
    size_t length = glob_matches("*.dll", agent) ? folder_length(agent) : strlen(agent);
    return in_folder(agent, length, is_32_bit);
}

char *launch_find_agent(void) {
    static wchar_t self[UNICODE_STRING_MAX_CHARS];
    char *path = GetModuleFileNameW(NULL, self, COUNT_OF(self)) ? windows_narrow(self) : NULL;
    char *agent = path ? in_folder(path, folder_length(path), false) : NULL;
    free(path);
    uint64_t size;
    if (agent && os_file_size(agent, &size))
        return agent;
    free(agent);
    return NULL;
}

char *launch_agent_for(const char *agent, const char *suffix) {
    return strstr(suffix, "ARM") ? NULL : agent_beside(agent, strcmp(suffix, "_32") == 0);
}
