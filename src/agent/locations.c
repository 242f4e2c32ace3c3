#include "agent/locations.h"

#include "agent/rewritten.h"
#include "agent/symbols.h"
#include "clr/emit.h"
#include "clr/il_map.h"
#include "clr/inlining.h"
#include "il/calls.h"

enum {
    // A hot body is asked about for many addresses in a short time, and then seldom.
    BODIES_KEPT = 256,
    BODY_ALIGNMENT = 16,
};

// What the runtime knows of one compiled body.
typedef struct {
    uintptr_t start;
    clr_il_map statements; // empty unless the method has a PDB
    clr_inlining inlining;
} body;

struct locations {
    session *session;
    symbols *symbols;
    body bodies[BODIES_KEPT];
};

static void body_free(body *b) {
    vector_free(&b->statements);
    clr_inlining_free(&b->inlining);
    b->start = 0;
}

locations *locations_new(session *s) {
    locations *l = calloc(1, sizeof *l);
    symbols *all = l ? symbols_new(s) : NULL;
    if (!all) {
        free(l);
        return NULL;
    }
    l->session = s;
    l->symbols = all;
    return l;
}

void locations_forget_unloaded(locations *l) {
    for (size_t i = 0; i < BODIES_KEPT; i++)
        body_free(&l->bodies[i]);
    symbols_forget_unloaded(l->symbols);
}

void locations_free(locations *l) {
    if (!l)
        return;
    locations_forget_unloaded(l);
    symbols_free(l->symbols);
    free(l);
}

static const body *body_of(locations *l, const clr_code *code, const catalog_method *method) {
    body *b = &l->bodies[code->start / BODY_ALIGNMENT % BODIES_KEPT];
    if (b->start != code->start) {
        clr *runtime = session_runtime(l->session);
        body_free(b);
        b->start = code->start;
        // Without it, a sample falls to the method that was compiled.
        (void)clr_inlining_read(runtime, code, &b->inlining);
        if (symbols_exist(l->symbols, method->module))
            clr_il_map_read(runtime, code, &b->statements);
    }
    return b;
}

// The index of the last item that starts at or before `offset`, or SIZE_MAX.
static size_t last_started(const uint32_t *first_start, size_t stride, size_t count,
                           uint32_t offset) {
    size_t low = 0;
    while (low < count) {
        size_t middle = low + (count - low) / 2;
        if (*(const uint32_t *)((const char *)first_start + middle * stride) <= offset)
            low = middle + 1;
        else
            count = middle;
    }
    return low - 1;
}

#define LAST_STARTED(v, field, offset)                                                             \
    ((v)->count ? last_started(&(v)->items->field, sizeof *(v)->items, (v)->count, offset)         \
                : SIZE_MAX)

// Code that the JIT made for no statement goes to the one before it, and a prologue to the first.
static uint32_t statement_at(const clr_il_map *statements, size_t index) {
    if (index == SIZE_MAX)
        return IL_NO_OFFSET;
    for (size_t i = index + 1; i-- > 0;)
        if (statements->items[i].il_offset < CLR_IL_EPILOG)
            return statements->items[i].il_offset;
    return 0;
}

static uint32_t frame_of(locations *l, const catalog_method *method, uint32_t il_offset,
                         unsigned flags) {
    uint32_t file = 0;
    uint32_t line = 0;
    if (il_offset != IL_NO_OFFSET)
        (void)symbols_locate(l->symbols, method->module, method->token, il_offset, &file, &line);
    return dictionary_frame(session_dictionary(l->session), method->id, file, line, flags);
}

static const catalog_method *inlined_method(locations *l, const body *b, uint32_t index) {
    const catalog_method *method =
        catalog_method_of(session_catalog(l->session), b->inlining.methods.items[index].function);
    return method && method->token ? method : NULL;
}

// The IL that the JIT saw.
static bool read_il(locations *l, const catalog_method *method, il_body *il) {
    clr_emitter reader = {.runtime = session_runtime(l->session), .module = method->module->module};
    clr_blob bytes;
    return clr_method_body(&reader, method->token, &bytes) &&
           !il_body_read(il, (il_bytes){bytes.bytes, bytes.size});
}

// The JIT often marks where inlined code begins but not where its caller's statement goes on. So in
// Use(Make()), the call of Use can lie in Make's range. Believe a call only if the IL could make
// it.
static bool makes_call(locations *l, const body *b, const clr_inlined_range *range) {
    const catalog_method *method = inlined_method(l, b, range->method);
    il_body il;
    if (!method || !read_il(l, method, &il))
        return false;
    uint32_t inlined_calls = 0;
    for (size_t i = range->method + 1; i < b->inlining.methods.count; i++)
        inlined_calls += b->inlining.methods.items[i].parent == range->method;
    bool makes = il_count_calls(&il) > inlined_calls && il_statement_calls(&il, range->il_offset);
    il_body_free(&il);
    return makes;
}

// The runtime does not keep where one inlined method calls another, but often there is one place.
static uint32_t offset_of_call(locations *l, const catalog_method *caller,
                               const catalog_method *callee) {
    il_body il;
    if (caller->module != callee->module || !symbols_exist(l->symbols, caller->module) ||
        !read_il(l, caller, &il))
        return IL_NO_OFFSET;
    uint32_t offset = il_only_call(&il, callee->token);
    il_body_free(&il);
    return offset;
}

// Outermost first. Past `max`, the innermost are left out.
static size_t inlined_frames(locations *l, const body *b, const clr_inlined_range *range,
                             uint32_t *frames, size_t max) {
    const clr_inlined *tree = b->inlining.methods.items;
    size_t depth = 0;
    for (uint32_t i = range->method; i != 0; i = tree[i].parent)
        depth++;
    size_t place = depth;
    const catalog_method *callee = NULL;
    for (uint32_t i = range->method; i != 0; i = tree[i].parent) {
        const catalog_method *method = inlined_method(l, b, i);
        if (!method)
            return 0;
        uint32_t offset = callee ? offset_of_call(l, method, callee) : range->il_offset;
        if (offset != IL_NO_OFFSET)
            offset = rewritten_original_offset(method->module, method->token, offset);
        if (--place < max)
            frames[place] = frame_of(l, method, offset, FRAME_INLINED);
        callee = method;
    }
    return depth < max ? depth : max;
}

// An allocation too can lie in the range of a method inlined before it. It belongs to the innermost
// one whose IL allocates.
static clr_inlined_range find_allocator(locations *l, const body *b, clr_inlined_range range) {
    while (range.method != 0) {
        const catalog_method *method = inlined_method(l, b, range.method);
        il_body il;
        uint32_t count = 0;
        uint32_t only = IL_NO_OFFSET;
        if (method && read_il(l, method, &il)) {
            count = il_count_allocations(&il, &only);
            il_body_free(&il);
        }
        if (count) {
            range.il_offset = count == 1 ? only : range.il_offset;
            break;
        }
        range.method = b->inlining.methods.items[range.method].parent;
        range.il_offset = IL_NO_OFFSET;
    }
    return range;
}

size_t locations_frames(locations *l, uintptr_t address, location_kind kind, const clr_code *code,
                        const catalog_method *method, uint32_t frames[LOCATIONS_MAX_FRAMES]) {
    if (!code->start || address < code->start || !method->token) {
        frames[0] = frame_of(l, method, IL_NO_OFFSET, 0);
        return 1;
    }
    const body *b = body_of(l, code, method);
    uint32_t offset = (uint32_t)(address - code->start);
    size_t statement = LAST_STARTED(&b->statements, native_start, offset);
    frames[0] = frame_of(l, method, statement_at(&b->statements, statement), 0);

    size_t index = LAST_STARTED(&b->inlining.ranges, native_offset, offset);
    const clr_inlined_range *range = index == SIZE_MAX ? NULL : &b->inlining.ranges.items[index];
    clr_inlined_range allocator;
    if (range && kind == LOCATION_ALLOCATION) {
        allocator = find_allocator(l, b, *range);
        range = &allocator;
    }
    if (!range || range->method == 0 || (kind == LOCATION_CALL && !makes_call(l, b, range)))
        return 1;
    return 1 + inlined_frames(l, b, range, frames + 1, LOCATIONS_MAX_FRAMES - 1);
}
