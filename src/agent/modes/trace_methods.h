// Sees to it that every call of a chosen method runs its hooks: the method is compiled with them,
// is never inlined, and never runs from precompiled code.
#pragma once

#include "agent/modes/trace_tree.h"
#include "agent/session.h"

typedef struct trace_methods trace_methods;

// From an engine's `start`, once in a process. The hooks must be ready.
trace_methods *trace_methods_start(session *s, failure *why);

// With the session's lock.
bool trace_methods_any_hooked(const trace_methods *methods);
void trace_methods_forget(trace_methods *methods, const catalog_module *unloading);

// Without the lock. Accepts NULL.
void trace_methods_free(trace_methods *methods);

// A node's `method` holds a frame's id, and whether the code resumes an async method or iterator.
// Such a call goes on with one that was counted when it began.
static inline uintptr_t trace_method(uint32_t frame, bool resumes) {
    return TRACE_FIRST_METHOD + 2 * (uintptr_t)frame + resumes;
}

static inline uint32_t trace_method_frame(uintptr_t method) {
    return (uint32_t)((method - TRACE_FIRST_METHOD) / 2);
}

static inline bool trace_method_resumes(uintptr_t method) {
    return method >= TRACE_FIRST_METHOD && (method - TRACE_FIRST_METHOD) % 2;
}
