#include "base/vector.h"
#include "cli/command.h"

#include <errno.h>
#include <string.h>

extern const command command_run, command_report, command_export, command_attach, command_snapshot,
    command_ps, command_env, command_view, command_diff;

static const command *const commands[] = {
    &command_run,    &command_attach, &command_snapshot, &command_ps,   &command_env,
    &command_report, &command_view,   &command_export,   &command_diff,
};

static void print_help(FILE *out) {
    fputs("clrlens shows where a .NET program spends its time and memory.\n\n"
          "Usage: clrlens COMMAND [ARGUMENTS]\n\nCommands:\n",
          out);
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        command_print_entry(out, commands[i]->name, commands[i]->summary);
    fputs("\nTo begin:\n"
          "  clrlens run -- dotnet app.dll\n"
          "  clrlens view profile.clrlens\n\n"
          "`clrlens COMMAND --help` lists a command's options; `clrlens --version` the version.\n",
          out);
}

static int run_named(const char *name, char **arguments) {
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        if (strcasecmp(commands[i]->name, name) == 0)
            return commands[i]->run(arguments);
    command_say("there is no command '%s'; `clrlens --help` lists them", name);
    return STATUS_USAGE;
}

static int dispatch(char **arguments) {
    const char *name = arguments[0];
    if (!name) {
        print_help(stderr);
        return STATUS_USAGE;
    }
    if (strcmp(name, "--version") == 0 || strcmp(name, "version") == 0) {
        puts("clrlens " CLRLENS_VERSION);
        return STATUS_OK;
    }
    if (strcmp(name, "--help") != 0 && strcmp(name, "-h") != 0 && strcmp(name, "help") != 0)
        return run_named(name, arguments + 1);
    if (arguments[1])
        return run_named(arguments[1], (char *[]){"--help", NULL});
    print_help(stdout);
    return STATUS_OK;
}

int main(int count, char **arguments) {
    int status = dispatch(arguments + (count > 0));
    if ((fflush(stdout) != 0 || ferror(stdout)) && status != STATUS_FAILED)
        return command_fail("cannot write to stdout: %s", strerror(errno));
    return status;
}
