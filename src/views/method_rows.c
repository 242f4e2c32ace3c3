#include "views/method_rows.h"

#include "profile/allocate.h"

#include <string.h>

enum {
    BRIEF_PARTS = 200, // brief text shows branches down to this part of the whole
    SHORTEST_FOLD = 3,
};

typedef enum {
    SHAPE_LIST,
    SHAPE_TREE,
    SHAPE_INVERTED,
} rows_shape;

typedef struct {
    table *t;
    const view_request *request;
    rows_shape shape;
    uint64_t whole;
} method_rows;

bool method_rows_check(const view_request *request, failure *why) {
    return strcmp(request->profile->mode, "snapshot") != 0 ||
           fail(why, "a heap snapshot has no call stacks; try `report heap` or `report roots`");
}

static void add_json_columns(table *t, const measure *m, rows_shape shape) {
    static const char *const keys[][2] = {
        [UNIT_BYTES] = {"self_bytes", "total_bytes"}, [UNIT_COUNT] = {"self_count", "total_count"}};
    table_column(t, "method", NULL, COLUMN_TEXT);
    table_column(t, "module", NULL, COLUMN_TEXT);
    table_column(t, shape == SHAPE_LIST ? NULL : "depth", NULL, COLUMN_COUNT);
    table_column(t, "self_ns", NULL, COLUMN_TIME);
    table_column(t, "total_ns", NULL, COLUMN_TIME);
    table_column(t, keys[m->unit][0], NULL, COLUMN_COUNT);
    table_column(t, keys[m->unit][1], NULL, COLUMN_COUNT);
    table_column(t, m->count_name, NULL, COLUMN_COUNT);
    table_column(t, "inlined", NULL, COLUMN_FLAG);
}

static void add_json_row(const method_rows *rows, const call_node *node) {
    table *t = rows->t;
    bool timed = rows->request->measure->unit == UNIT_NANOSECONDS;
    table_text(t, profile_method_name(rows->request->profile, node->method));
    table_text(t, profile_method_module(rows->request->profile, node->method));
    const uint64_t numbers[] = {
        node->depth, timed ? node->self : 0, timed ? node->total : 0, node->self, node->total,
        node->count, node->inlined};
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        table_number(t, numbers[i]);
}

// A list leads with self and a tree with total: the figure that each is sorted by.
static void add_text_columns(table *t, const measure *m, rows_shape shape) {
    static const char *const titles[][4] = {
        [SHAPE_LIST] = {"Self", "%", "Total", "%"},
        [SHAPE_TREE] = {"Total", "%", "Self", NULL},
        [SHAPE_INVERTED] = {"Total", "%", NULL, NULL},
    };
    for (size_t i = 0; i < COUNT_OF(titles[shape]); i++)
        table_column(t, NULL, titles[shape][i], view_column_type(m));
    table_column(t, NULL, m->count_title, COLUMN_COUNT);
    table_column(t, NULL, NULL, COLUMN_DEPTH);
    table_column(t, NULL, shape == SHAPE_INVERTED ? "Method, then its callers" : "Method",
                 COLUMN_TEXT);
    table_column(t, NULL, shape == SHAPE_LIST ? "Module" : NULL, COLUMN_TEXT);
}

// With `folded`, the row stands for that many frames.
static void add_text_row(const method_rows *rows, const call_node *node, size_t folded) {
    table *t = rows->t;
    const profile *p = rows->request->profile;
    uint64_t figures[] = {node->total, node->self};
    for (size_t i = 0; i < COUNT_OF(figures); i++) {
        uint64_t figure = figures[rows->shape == SHAPE_LIST ? 1 - i : i];
        if (figure || rows->shape == SHAPE_LIST)
            table_number(t, figure);
        else
            table_blank(t);
        table_share(t, figure, rows->whole);
    }
    if (folded)
        table_blank(t);
    else
        table_number(t, node->count);
    table_number(t, node->depth);
    if (folded)
        table_format(t, "(%zu runtime frames)", folded);
    else
        table_format(t, "%s%s", profile_method_name(p, node->method),
                     node->inlined ? " [inlined]" : "");
    table_text(t, profile_method_module(p, node->method));
}

static method_rows begin(table *t, const view_request *request, rows_shape shape) {
    const measure *m = request->measure;
    (request->json ? add_json_columns : add_text_columns)(t, m, shape);
    return (method_rows){t, request, shape, measure_total(request->profile, m)};
}

static void add_all(const method_rows *rows, const call_tree *nodes) {
    const view_request *request = rows->request;
    for (size_t i = 0; i < nodes->count; i++) {
        if (!request->json)
            add_text_row(rows, &nodes->items[i], 0);
        else if (i < request->limit)
            add_json_row(rows, &nodes->items[i]);
    }
    if (!nodes->count)
        table_remark(rows->t, "There are no samples of %s to show.", request->measure->title);
}

void method_rows_list(table *t, const view_request *request, const call_tree *methods) {
    method_rows rows = begin(t, request, SHAPE_LIST);
    add_all(&rows, methods);
}

uint64_t method_rows_least(const view_request *request, uint64_t whole) {
    return request->json || request->full ? 0 : whole / BRIEF_PARTS;
}

// Whether the node is not the program's, and all but a trifle of it goes to its first child.
static bool passes_through(const method_rows *rows, const call_tree *tree, size_t index,
                           uint64_t least) {
    const call_node *node = &tree->items[index];
    const profile *p = rows->request->profile;
    method_kind kind = p->methods.items[node->method].kind;
    bool asked_for =
        node->depth == 0 && (rows->shape == SHAPE_INVERTED || rows->request->filter->method);
    return !asked_for && !profile_method_is_own(p, node->method) && kind != METHOD_GC &&
           kind != METHOD_JIT && kind != METHOD_MARKER && index + 1 < tree->count &&
           node[1].parent == index && node[1].total >= least && node->total - node[1].total < least;
}

static void add_brief(const method_rows *rows, const call_tree *tree, uint64_t least) {
    uint32_t *child_depths = allocate(tree->count, sizeof *child_depths);
    for (size_t i = 0; i < tree->count; i++) {
        call_node node = tree->items[i];
        if (node.total < least)
            continue;
        node.depth = node.parent == CALL_NONE ? 0 : child_depths[node.parent];
        size_t run = 0;
        while (passes_through(rows, tree, i + run, least))
            run++;
        size_t folded = run < SHORTEST_FOLD ? 0 : run;
        add_text_row(rows, &node, folded);
        i += folded ? folded - 1 : 0;
        child_depths[i] = node.depth + 1;
    }
    free(child_depths);
}

void method_rows_tree(table *t, const view_request *request, const call_tree *tree, bool inverted) {
    method_rows rows = begin(t, request, inverted ? SHAPE_INVERTED : SHAPE_TREE);
    uint64_t least = method_rows_least(request, rows.whole);
    if (least && tree->count && tree->items[0].total >= least)
        add_brief(&rows, tree, least);
    else
        add_all(&rows, tree);
}
