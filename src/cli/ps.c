#include "cli/command.h"
#include "os/target.h"
#include "profile/text.h"
#include "views/table.h"

#include <string.h>

extern const command command_ps;

static const command_option ps_options[] = {
    {"--json", NULL, "Print the list as JSON", option_flag, 0, NULL},
    {0},
};

static void add_text(table *t, const char *bytes) {
    char *text = text_repair(bytes, strlen(bytes));
    table_text(t, text);
    free(text);
}

static void add_process(table *t, const target *process) {
    char text[TARGET_TEXT_SIZE];
    table_number(t, process->pid);
    target_user_name(process, text);
    add_text(t, text);
    target_command(process, text);
    add_text(t, text);
}

// Reads only what the system says of each process: none of them is disturbed.
static void fill(table *t, const uint32_t *pids, size_t count) {
    table_column(t, "pid", "PID", COLUMN_ID);
    table_column(t, "user", "User", COLUMN_TEXT);
    table_column(t, "command", "Command", COLUMN_TEXT);
    size_t of_others = 0;
    for (size_t i = 0; i < count; i++) {
        target process;
        target_state state = target_open(pids[i], &process);
        if (state == TARGET_REACHABLE)
            add_process(t, &process);
        of_others += state == TARGET_OTHER_USER;
        target_close(&process);
    }
    if (table_row_count(t) == 0)
        table_remark(t, "No .NET process can be attached to.");
    if (of_others)
        table_remark(t, "Other users have %zu more; run as %s to list them.", of_others,
                     target_words.superuser);
}

static int run_ps(char **arguments) {
    bool json = false;
    if (command_parse(&command_ps, arguments, (option_group[]){{ps_options, &json}, {0}}))
        command_misused(&command_ps, "ps takes no operand");
    size_t count = 0;
    uint32_t *pids = target_list(&count);
    if (!pids)
        return command_fail("cannot list the system's processes");
    table t = {0};
    fill(&t, pids, count);
    if (json)
        table_print_json(&t, SIZE_MAX, stdout);
    else
        table_print_text(&t, SIZE_MAX, stdout);
    table_free(&t);
    free(pids);
    return STATUS_OK;
}

const command command_ps = {
    .name = "ps",
    .usage = "[--json]",
    .summary = "List the .NET processes that can be attached to",
    .run = run_ps,
};
