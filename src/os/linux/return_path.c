// Unwinds code that has neither tables nor frame pointers, such as musl and linkage tables. It
// reads on from the address to a return, and notes what is taken off the stack on the way. Every
// path agrees on that, so any will do.

#include "os/linux/processor.h"

enum {
    MOST_INSTRUCTIONS = 2000,
    MOST_TARGETS = 64,
    MOST_PENDING = 24,
    NO_CALL = INT32_MIN,
};

// Offsets are from the sp at which the search began.
typedef struct {
    uintptr_t pc;
    int32_t sp;
    int32_t highest_call; // of the values that sp had at a call
    slot_access fp;
    slot_access return_address;
} path;

typedef struct {
    uintptr_t targets[MOST_TARGETS];
    path pending[MOST_PENDING];
    unsigned target_count;
    unsigned pending_count;
} search;

// A register that is stored first was not on the stack when the search began.
static void note_access(slot_access *first, slot_access access, int32_t sp) {
    if (first->use == SLOT_UNTOUCHED)
        *first = (slot_access){access.use, sp + access.offset};
}

static void follow_later(search *s, path p, uintptr_t target) {
    for (unsigned i = 0; i < s->target_count; i++)
        if (s->targets[i] == target)
            return;
    if (s->target_count == MOST_TARGETS || s->pending_count == MOST_PENDING)
        return;
    p.pc = s->targets[s->target_count++] = target;
    s->pending[s->pending_count++] = p;
}

static uint64_t depth_of(slot_access first, int32_t base) {
    return first.use == SLOT_LOADED && first.offset >= 0 ? (uint64_t)(base - first.offset) : 0;
}

// Moves the path on, and returns the flow of the instruction that it passed.
static int advance(search *s, path *p) {
    instruction next = instruction_at(p->pc);
    // After a call that never returns comes another function, which finds the stack as at the call.
    if (next.flow == FLOW_RETURN && p->sp <= p->highest_call)
        return FLOW_LOST;
    if (next.flow == FLOW_CALL && p->sp > p->highest_call)
        p->highest_call = p->sp;
    note_access(&p->fp, next.fp, p->sp);
    note_access(&p->return_address, next.return_address, p->sp);
    if (__builtin_add_overflow(p->sp, next.sp_change, &p->sp) || p->sp > LARGEST_FRAME ||
        p->sp < -LARGEST_FRAME)
        return FLOW_LOST;
    p->pc += next.size;
    if (next.flow == FLOW_BRANCH || next.flow == FLOW_JUMP)
        follow_later(s, *p, next.target);
    return next.flow;
}

bool return_path_layout(uintptr_t pc, bool is_interrupted, frame_layout *layout) {
    search s = {0};
    path p = {.pc = pc, .highest_call = is_interrupted ? NO_CALL : 0};
    for (int count = 0; count < MOST_INSTRUCTIONS; count++) {
        int flow = advance(&s, &p);
        if (flow == FLOW_RETURN && p.sp >= 0) {
            *layout = (frame_layout){BASE_FROM_SP, (uint64_t)p.sp, depth_of(p.fp, p.sp),
                                     depth_of(p.return_address, p.sp)};
            return true;
        }
        if (flow == FLOW_LOST || flow == FLOW_JUMP || flow == FLOW_RETURN) {
            if (!s.pending_count)
                break;
            p = s.pending[--s.pending_count];
        }
    }
    return false;
}
