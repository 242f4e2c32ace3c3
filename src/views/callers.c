#include "views/method_rows.h"

static bool fill(table *t, const view_request *request, failure *why) {
    if (!method_rows_check(request, why))
        return false;
    const profile *p = request->profile;
    const char *pattern = request->filter->method;
    bool *roots = pattern ? filter_select_methods(p, pattern) : NULL;
    call_tree tree = call_tree_build(p, request->measure, NULL);
    uint64_t least = method_rows_least(request, measure_total(p, request->measure));
    call_tree callers =
        call_tree_callers(&tree, roots, least, request->json ? request->limit : SIZE_MAX);
    // In a profile so flat that no method is heavy enough, the heaviest will do.
    if (!callers.count)
        callers = call_tree_callers(&tree, roots, 0, request->limit);
    method_rows_tree(t, request, &callers, true);
    vector_free(&callers);
    vector_free(&tree);
    free(roots);
    return true;
}

const view view_callers = {
    .name = "callers",
    .summary = "Who calls the hottest methods, or --method",
    .text_rows = 100,
    .fill = fill,
};
