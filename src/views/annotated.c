#include "views/annotated.h"

#include "profile/allocate.h"
#include "profile/source.h"
#include "profile/text.h"

#include <inttypes.h>
#include <string.h>

enum {
    CONTEXT_LINES = 3,
    TAB_WIDTH = 4,
};

typedef struct {
    const source_line *first, *end;
    source_line sum;
} file_lines;

typedef struct {
    FILE *out;
    const profile *profile;
    uint64_t total_ns;
    uint64_t context;
    int hits_width; // 0 when there are no hits
    source_text source;
    uint64_t next_line; // the first that has been neither printed nor passed over
} page;

// Where a lambda shares a line with its caller, the caller's total holds the lambda's.
static source_line sum_of(const source_line *first, const source_line *end) {
    source_line sum = {0};
    for (const source_line *l = first; l < end; l++) {
        sum.statements += l->statements;
        sum.statements_run += l->statements_run;
        sum.time_ns += l->time_ns;
        sum.hits = l->hits > sum.hits ? l->hits : sum.hits;
        sum.total_ns = l->total_ns > sum.total_ns ? l->total_ns : sum.total_ns;
    }
    sum.total_ns = sum.time_ns > sum.total_ns ? sum.time_ns : sum.total_ns;
    return sum;
}

static void print_escaped(FILE *out, const char *text) {
    buffer spaced = {0};
    buffer safe = {0};
    for (const char *c = text; *c; c++) {
        if (*c == '\t')
            buffer_format(&spaced, "%*s", (int)(TAB_WIDTH - spaced.size % TAB_WIDTH), "");
        else
            buffer_add(&spaced, c, 1);
    }
    text_escape(&safe, buffer_text(&spaced));
    allocated(!spaced.failed && !safe.failed);
    fputs(buffer_text(&safe), out);
    buffer_free(&spaced);
    buffer_free(&safe);
}

static void print_line(page *g, uint64_t number, const source_line *l, const char *text) {
    if (g->hits_width)
        fprintf(g->out, "%*s%c", g->hits_width, l->statements ? text_count(l->hits).text : "",
                l->statements_run > 0 && l->statements_run < l->statements ? '*' : ' ');
    fprintf(g->out, " %9s %6s %9s %6" PRIu64 "%s", l->time_ns ? text_time(l->time_ns).text : "",
            l->time_ns ? text_share(l->time_ns, g->total_ns).text : "",
            l->total_ns ? text_time(l->total_ns).text : "", number, *text ? "  " : "");
    print_escaped(g->out, text);
    fputc('\n', g->out);
    g->next_line = number + 1;
}

static void print_plain_lines(page *g, uint64_t end) {
    while (g->next_line < end && g->next_line <= g->source.lines.count)
        print_line(g, g->next_line, &(source_line){0}, g->source.lines.items[g->next_line - 1]);
}

// Prints what follows the last line with figures and what leads to the next, at `line`.
static void print_between(page *g, uint64_t line) {
    uint64_t after = g->next_line > 1 ? g->next_line + g->context : 1;
    if (line > after + g->context + 1) {
        print_plain_lines(g, after);
        if (g->next_line > 1 && !g->source.problem)
            fprintf(g->out, "%*s\n", g->hits_width + (g->hits_width > 0) + 34, "...");
        g->next_line = line - g->context;
    }
    print_plain_lines(g, line);
}

static void print_file_heading(page *g, const file_lines *file) {
    const char *path = g->profile->files.items[file->first->file];
    print_escaped(g->out, g->source.found_at ? g->source.found_at : path);
    fprintf(g->out, ": %s", text_time(file->sum.time_ns).text);
    if (file->sum.statements)
        fprintf(g->out, ", %s of %s statements run", text_count(file->sum.statements_run).text,
                text_count(file->sum.statements).text);
    fputc('\n', g->out);
    if (g->source.problem)
        fprintf(g->out, "source not shown: %s\n", g->source.problem);
    if (g->hits_width)
        fprintf(g->out, "%*s ", g->hits_width, "Hits");
    fprintf(g->out, " %9s %6s %9s %6s\n", "Time", "", "Total", "Line");
}

static void print_file(page *g, const source_index *sources, const file_lines *file) {
    g->source = source_load(sources, file->first->file);
    g->next_line = 1;
    print_file_heading(g, file);
    for (const source_line *l = file->first, *next = l; l < file->end; l = next) {
        while (next < file->end && next->line == l->line)
            next++;
        source_line sum = sum_of(l, next);
        print_between(g, l->line);
        bool has_text = l->line <= g->source.lines.count;
        print_line(g, l->line, &sum,
                   has_text ? g->source.lines.items[l->line - 1]
                            : profile_method_name(g->profile, l->method));
    }
    print_plain_lines(g, g->next_line + g->context);
    source_free(&g->source);
}

static int compare_files(const void *left, const void *right) {
    const file_lines *a = left;
    const file_lines *b = right;
    if (a->sum.time_ns != b->sum.time_ns)
        return a->sum.time_ns > b->sum.time_ns ? -1 : 1;
    if (a->sum.hits != b->sum.hits)
        return a->sum.hits > b->sum.hits ? -1 : 1;
    return (a->first > b->first) - (a->first < b->first);
}

void annotated_print(FILE *out, const profile *p, const source_line *lines, size_t count,
                     uint64_t total_ns, bool whole_files) {
    file_lines *files = allocate(p->files.count, sizeof *files);
    size_t file_count = 0;
    for (const source_line *l = lines, *next = l; l < lines + count; l = next) {
        while (next < lines + count && next->file == l->file)
            next++;
        files[file_count++] = (file_lines){l, next, sum_of(l, next)};
    }
    qsort(files, file_count, sizeof *files, compare_files);

    page g = {out, p, total_ns, .context = whole_files ? UINT32_MAX : CONTEXT_LINES};
    source_line all = sum_of(lines, lines + count);
    if (all.statements)
        g.hits_width = (int)strlen(text_count(all.hits > 999 ? all.hits : 1000).text);
    source_index *sources = source_index_open(p);
    for (size_t i = 0; i < file_count; i++) {
        fputs(i > 0 ? "\n" : "", out);
        print_file(&g, sources, &files[i]);
    }
    source_index_close(sources);
    free(files);
}
