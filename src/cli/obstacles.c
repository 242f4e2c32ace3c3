#include "cli/obstacles.h"

#include "os/executable.h"
#include "os/launch.h"
#include "profile/allocate.h"
#include "recording/options.h"

#include <string.h>

// Either switch keeps profilers out. The runtime reads a switch's second name only when the first
// is not set.
static const char *const diagnostic_switches[][2] = {
    {"DOTNET_EnableDiagnostics", "COMPlus_EnableDiagnostics"},
    {"DOTNET_EnableDiagnostics_Profiler", "COMPlus_EnableDiagnostics_Profiler"},
};

static const char *setting(const char *name) {
    const char *value = getenv(name);
    return value && *value ? value : NULL;
}

// The runtime reads numbers as hexadecimal, and passes over a value that does not begin with one.
static bool is_on(const char *value, bool by_default) {
    char *end = NULL;
    bool on = value && strtoul(value, &end, 16) != 0;
    return value && end != value ? on : by_default;
}

static bool has_no_other_profiler(const char *prefix, failure *why) {
    char *switch_name = allocate_text("%s_ENABLE_PROFILING", prefix);
    char *id_name = allocate_text("%s_PROFILER", prefix);
    const char *other = is_on(setting(switch_name), false) ? setting(id_name) : NULL;
    bool is_free = !other || strcasecmp(other, RECORDING_PROFILER_ID) == 0 ||
                   fail(why,
                        "another profiler is already set (%s=%s), and a process takes only one; "
                        "unset %s for this command",
                        id_name, other, switch_name);
    free(switch_name);
    free(id_name);
    return is_free;
}

bool obstacles_check_environment(failure *why) {
    for (size_t i = 0; i < COUNT_OF(diagnostic_switches); i++) {
        const char *name = diagnostic_switches[i][setting(diagnostic_switches[i][0]) ? 0 : 1];
        if (!is_on(setting(name), true))
            return fail(why,
                        "diagnostics are disabled by %s=%s, so the runtime would load no profiler; "
                        "unset it for this command",
                        name, setting(name));
    }
    for (const char *const *prefix = launch_variable_prefixes; *prefix; prefix++)
        if (!has_no_other_profiler(*prefix, why))
            return false;
    return true;
}

void obstacles_explain_silence(const char *program, failure *why) {
    char *path = launch_find_program(program);
    if (path && executable_is_native_aot(path))
        failure_set(why,
                    "%s is a NativeAOT program, which has no profiling API; profile a build "
                    "without PublishAot",
                    program);
    else
        failure_set(why,
                    "%s is not a .NET program and started no .NET process, or none that kept the "
                    "CORECLR_ variables and had diagnostics enabled",
                    program);
    free(path);
}
