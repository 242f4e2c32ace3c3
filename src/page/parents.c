#include "page/parts.h"

#include "profile/allocate.h"

uint32_t *page_parents(const profile *p) {
    uint32_t *parents = allocate(p->stacks.count, sizeof *parents);
    bool *all_native = allocate(p->stacks.count, sizeof *all_native);
    all_native[0] = true;
    for (size_t i = 1; i < p->stacks.count; i++) {
        const profile_stack *stack = &p->stacks.items[i];
        method_kind kind = p->methods.items[stack->method].kind;
        const profile_method *caller = &p->methods.items[p->stacks.items[stack->parent].method];
        bool started_by_system =
            all_native[stack->parent] && p->modules.items[caller->module].flags & MODULE_FRAMEWORK;
        bool is_work = kind == METHOD_MANAGED || kind == METHOD_GC || kind == METHOD_JIT;
        parents[i] = started_by_system && is_work ? 0 : stack->parent;
        all_native[i] = all_native[stack->parent] && kind == METHOD_NATIVE;
    }
    free(all_native);
    return parents;
}
