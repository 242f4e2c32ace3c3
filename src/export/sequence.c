#include "export/sequence.h"

#include "os/system.h"
#include "profile/allocate.h"

// A sample before it is laid out.
typedef struct {
    uint64_t order;
    uint64_t weight;
    uint32_t thread;
    uint32_t stack;
} pending_step;

static int compare_steps(const void *left, const void *right) {
    const pending_step *a = left;
    const pending_step *b = right;
    if (a->thread != b->thread)
        return a->thread < b->thread ? -1 : 1;
    return (a->order > b->order) - (a->order < b->order);
}

// By stack id, its place in a depth-first walk.
static uint32_t *depth_first_places(const profile *p) {
    uint32_t *places = allocate(p->stacks.count, sizeof *places);
    uint32_t *sizes = allocate(p->stacks.count, sizeof *sizes);
    for (size_t id = p->stacks.count; --id;)
        sizes[p->stacks.items[id].parent] += ++sizes[id];
    uint32_t *next_free = allocate(p->stacks.count, sizeof *next_free);
    for (size_t id = 1; id < p->stacks.count; id++) {
        places[id] = next_free[p->stacks.items[id].parent];
        next_free[p->stacks.items[id].parent] += sizes[id];
        next_free[id] = places[id] + 1;
    }
    free(next_free);
    free(sizes);
    return places;
}

// `slack` is the longest gap that is only the jitter of the clock, and is closed.
static void append(sequence *steps, sequence_step step, uint64_t slack) {
    sequence_step *last = steps->count ? &steps->items[steps->count - 1] : NULL;
    if (last && last->thread == step.thread) {
        uint64_t end = last->start_ns + last->weight;
        if (step.start_ns <= end + slack)
            step.start_ns = end;
        if (step.start_ns == end && last->stack == step.stack) {
            last->weight += step.weight;
            return;
        }
    }
    vector_add(steps, step);
}

sequence sequence_build(const profile *p, const measure *m) {
    uint32_t *places = m == &measures[MEASURE_CALLS] ? depth_first_places(p) : NULL;
    pending_step *pending = allocate(p->samples.count, sizeof *pending);
    size_t count = 0;
    for (size_t i = 0; i < p->samples.count; i++) {
        const profile_sample *sample = &p->samples.items[i];
        uint64_t weight = measure_sample(m, sample);
        if (weight)
            pending[count++] = (pending_step){places ? places[sample->stack] : sample->time, weight,
                                              sample->thread, sample->stack};
    }
    qsort(pending, count, sizeof *pending, compare_steps);

    sequence steps = {0};
    bool timed = m->unit == UNIT_NANOSECONDS && !places;
    for (const pending_step *s = pending; s < pending + count; s++) {
        uint64_t start = timed && s->order > s->weight ? s->order - s->weight : 0;
        append(&steps, (sequence_step){start, s->weight, s->thread, s->stack},
               p->rate ? SECOND / p->rate : 0);
    }
    free(pending);
    free(places);
    return steps;
}
