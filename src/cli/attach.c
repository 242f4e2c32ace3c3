#include "cli/live.h"
#include "cli/reach.h"
#include "cli/setup.h"
#include "cli/summary.h"
#include "os/system.h"
#include "profile/text.h"

#include <inttypes.h>

// How long past its duration an agent may take to end the recording by itself.
static const uint64_t GRACE_NS = 5 * SECOND;

extern const command command_attach;

static bool works_without_restart(const recording_options *options, failure *why) {
    const char *flag = options->exact ? " --exact" : options->census ? " --census" : "";
    return (!setup_find_mode(options->mode)->needs_start && !*flag) ||
           fail(why,
                "--mode %s%s must be there when the program starts; restart it with "
                "`clrlens run --mode %s%s -- COMMAND`, or with the variables from `clrlens env`",
                options->mode, flag, options->mode, flag);
}

static void announce(uint32_t pid, const recording_options *options) {
    buffer span = {0};
    if (options->delay_ns)
        buffer_format(&span, " after %s", text_time(options->delay_ns).text);
    if (options->duration_ns)
        buffer_format(&span, " for %s", text_time(options->duration_ns).text);
    command_say("recording %" PRIu32 " in %s mode%s; Ctrl-C stops", pid, options->mode,
                buffer_text(&span));
    buffer_free(&span);
}

static int finish(live_recording *live, bool stopped) {
    uint32_t pid = live->process.pid;
    failure why;
    if (reach_has_exited(&live->process))
        command_say("process %" PRIu32 " has exited", pid);
    else if (!stopped)
        command_say("process %" PRIu32 " does not answer; its agent will stop when it runs again",
                    pid);
    profile *recorded = profile_load(live->path, &why);
    bool readable = recorded != NULL;
    if (readable)
        summary_print(recorded, live->path, stdout);
    profile_free(recorded);
    if (!live_was_written(live, &why))
        return command_fail("the recording stopped early: %s", why.message);
    return readable ? STATUS_OK : command_fail("%s", why.message);
}

static int refuse(uint32_t pid, const failure *why) {
    return command_fail("cannot attach to %" PRIu32 ": %s", pid, why->message);
}

static int record(uint32_t pid, recording_options *options, const char *path) {
    uint64_t limit = options->duration_ns ? options->delay_ns + options->duration_ns + GRACE_NS : 0;
    live_recording live = {.path = path};
    failure why;
    bool started = live_start(&live, pid, options, &why);
    if (started)
        announce(pid, options);
    int status = started ? finish(&live, live_wait(&live, "recording", limit)) : refuse(pid, &why);
    live_close(&live);
    return status;
}

static int run_attach(char **arguments) {
    recording_options options = {0};
    size_t count =
        command_parse(&command_attach, arguments, (option_group[]){{setup_options, &options}, {0}});
    uint32_t pid = live_parse_pid(&command_attach, arguments, count);
    char *path = setup_complete(&command_attach, &options);
    options.origin_ns = 0;

    failure why;
    int status =
        works_without_restart(&options, &why) ? record(pid, &options, path) : refuse(pid, &why);
    recording_options_free(&options);
    free(path);
    return status;
}

const command command_attach = {
    .name = "attach",
    .usage = "PID [OPTIONS]",
    .summary = "Record a running process until --duration ends or Ctrl-C",
    .run = run_attach,
    .print_help = setup_print_modes,
};
