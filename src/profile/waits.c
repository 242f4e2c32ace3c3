#include "profile/waits.h"

#include "os/system.h"
#include "profile/allocate.h"
#include "profile/stack_roles.h"
#include "profile/tally.h"
#include "profile/thread_states.h"
#include "recording/timeline.h"

#define SAMPLING_SLACK_NS (50 * MILLISECOND)

const char *wait_kind_name(wait_kind kind) {
    static const char *const names[] = {"none", "lock", "task", "handle"};
    return names[kind];
}

static int by_thread_and_start(const void *left, const void *right) {
    const blocking_wait *a = left, *b = right;
    if (a->thread != b->thread)
        return a->thread < b->thread ? -1 : 1;
    if (a->start_ns != b->start_ns)
        return a->start_ns < b->start_ns ? -1 : 1;
    return (a->end_ns < b->end_ns) - (a->end_ns > b->end_ns);
}

// The waits that the runtime reported, by thread and time, none inside another: a wait on a Lock
// is reported once as that, and again for each wait on the handle within it.
static blocking_waits reported_waits(const profile *p, const stack_role *roles) {
    blocking_waits all = {0};
    for (size_t i = 0; i < p->samples.count; i++) {
        const profile_sample *s = &p->samples.items[i];
        if (s->kind != SAMPLE_LOCK_WAIT && s->kind != SAMPLE_HANDLE_WAIT)
            continue;
        blocking_wait wait = {.start_ns = s->time > s->weight ? s->time - s->weight : 0,
                              .end_ns = s->time,
                              .thread = s->thread,
                              .stack = s->stack,
                              .kind = roles[s->stack].blocked_on};
        if (s->kind == SAMPLE_LOCK_WAIT) {
            wait.kind = WAIT_LOCK;
            wait.holder = s->subject;
        } else if (wait.kind == WAIT_NONE) {
            wait.kind = WAIT_HANDLE;
        }
        vector_add(&all, wait);
    }
    if (!all.count)
        return all;
    qsort(all.items, all.count, sizeof *all.items, by_thread_and_start);
    size_t kept = 1;
    for (size_t i = 1; i < all.count; i++) {
        const blocking_wait *last = &all.items[kept - 1];
        if (all.items[i].thread != last->thread || all.items[i].end_ns > last->end_ns)
            all.items[kept++] = all.items[i];
    }
    all.count = kept;
    return all;
}

// The wait that begins with the span at `*next`, which is moved past it.
static blocking_wait take_sampled_wait(const thread_spans *spans, size_t *next) {
    const thread_span *first = &spans->items[(*next)++];
    blocking_wait wait = {first->start_ns, first->end_ns, first->thread, .stack = first->stack};
    for (; *next < spans->count; ++*next) {
        const thread_span *span = &spans->items[*next];
        if (span->thread != wait.thread || span->stack != wait.stack || span->state != first->state)
            break;
        wait.end_ns = span->end_ns;
    }
    return wait;
}

// Adds the parts of `sampled` that none of the reported waits from `near` on covers. Samples tell a
// wait's edges only roughly, so a short part beside a reported wait is that wait.
static void add_uncovered(blocking_waits *all, blocking_wait sampled, size_t near,
                          size_t reported) {
    uint64_t least_ns = 0;
    for (; near < reported && all->items[near].thread == sampled.thread &&
           all->items[near].start_ns <= sampled.end_ns + SAMPLING_SLACK_NS;
         near++) {
        blocking_wait before = sampled, known = all->items[near];
        before.end_ns = known.start_ns < sampled.end_ns ? known.start_ns : sampled.end_ns;
        least_ns = SAMPLING_SLACK_NS;
        if (before.end_ns > before.start_ns + least_ns)
            vector_add(all, before);
        if (known.end_ns > sampled.start_ns)
            sampled.start_ns = known.end_ns;
    }
    if (sampled.end_ns > sampled.start_ns + least_ns)
        vector_add(all, sampled);
}

static void add_sampled_waits(blocking_waits *all, const thread_spans *spans,
                              const stack_role *roles) {
    size_t reported = all->count, near = 0;
    for (size_t next = 0; next < spans->count;) {
        bool waiting = spans->items[next].state == THREAD_WAITING;
        blocking_wait wait = take_sampled_wait(spans, &next);
        wait.kind = roles[wait.stack].blocked_on;
        if (!waiting || wait.kind == WAIT_NONE)
            continue;
        while (near < reported && (all->items[near].thread < wait.thread ||
                                   (all->items[near].thread == wait.thread &&
                                    all->items[near].end_ns + SAMPLING_SLACK_NS < wait.start_ns)))
            near++;
        add_uncovered(all, wait, near, reported);
    }
}

// Gives their holders to the waits that were still going on when the recording ended.
static void add_open_holders(const profile *p, blocking_waits *all) {
    blocking_wait *open = allocate(p->threads.count, sizeof *open);
    for (profile_record r = {0}; profile_next_record(p, &r);) {
        if (r.type != RECORD_OPEN_WAIT)
            continue;
        blocking_wait *wait =
            &open[profile_id(r.process, PROFILE_THREAD, record_number(&r.fields))];
        wait->start_ns = r.process->start_ns + record_number(&r.fields);
        wait->holder = profile_id(r.process, PROFILE_THREAD, record_number(&r.fields));
    }
    for (size_t i = 0; i < all->count; i++) {
        blocking_wait *wait = &all->items[i];
        if (wait->kind == WAIT_LOCK && !wait->holder && wait->end_ns > open[wait->thread].start_ns)
            wait->holder = open[wait->thread].holder;
    }
    free(open);
}

static blocking_waits read_waits(const profile *p, const thread_spans *spans,
                                 const stack_role *roles) {
    blocking_waits all = reported_waits(p, roles);
    add_sampled_waits(&all, spans, roles);
    add_open_holders(p, &all);
    size_t kept = 0;
    for (size_t i = 0; i < all.count; i++) {
        blocking_wait wait = all.items[i];
        const stack_role *role = &roles[wait.stack];
        if (wait.kind == WAIT_HANDLE && !role->own)
            continue;
        wait.method = role->own ? role->own : role->waiter;
        if (!wait.method)
            wait.method = p->stacks.items[wait.stack].method;
        wait.on_pool = role->on_pool;
        all.items[kept++] = wait;
    }
    all.count = kept;
    return all;
}

blocking_waits waits_read(const profile *p) {
    stack_role *roles = stack_roles(p);
    thread_spans spans = thread_states(p);
    blocking_waits all = read_waits(p, &spans, roles);
    vector_free(&spans);
    free(roles);
    return all;
}

typedef struct {
    wait_sites sites;
    map places; // from a kind and a method to a place in `sites`, from 1
    tally stacks, holders, holder_methods;
} site_totals;

static void add_to_site(site_totals *totals, const blocking_wait *wait, uint32_t holder_method) {
    uint64_t key = map_pair(wait->kind, wait->method), ns = wait->end_ns - wait->start_ns;
    if (!map_get(&totals->places, key)) {
        vector_add(&totals->sites, (wait_site){.kind = wait->kind, .method = wait->method});
        allocated(map_put(&totals->places, key, totals->sites.count));
    }
    uint32_t place = (uint32_t)map_get(&totals->places, key);
    wait_site *site = &totals->sites.items[place - 1];
    site->count++;
    site->wait_ns += ns;
    if (ns > site->longest_ns)
        site->longest_ns = ns;
    site->pool_count += wait->on_pool;
    site->pool_ns += wait->on_pool ? ns : 0;
    site->stack = tally_add(&totals->stacks, place, wait->stack, ns);
    site->holder = tally_add(&totals->holders, place, wait->holder, ns);
    site->holder_method = tally_add(&totals->holder_methods, place, holder_method, ns);
}

static int by_kind_then_longest(const void *left, const void *right) {
    const wait_site *a = left, *b = right;
    if (a->kind != b->kind)
        return a->kind < b->kind ? -1 : 1;
    if (a->wait_ns != b->wait_ns)
        return a->wait_ns < b->wait_ns ? 1 : -1;
    return (a->method > b->method) - (a->method < b->method);
}

wait_sites wait_sites_read(const profile *p) {
    stack_role *roles = stack_roles(p);
    thread_spans spans = thread_states(p);
    blocking_waits waits = read_waits(p, &spans, roles);
    site_totals totals = {0};
    for (size_t i = 0; i < waits.count; i++) {
        const blocking_wait *wait = &waits.items[i];
        uint64_t middle_ns = wait->start_ns + (wait->end_ns - wait->start_ns) / 2;
        const thread_span *holding = thread_span_at(&spans, wait->holder, middle_ns);
        add_to_site(&totals, wait, holding ? roles[holding->stack].own : 0);
    }
    if (totals.sites.count)
        qsort(totals.sites.items, totals.sites.count, sizeof(wait_site), by_kind_then_longest);
    map_free(&totals.places);
    tally_free(&totals.stacks);
    tally_free(&totals.holders);
    tally_free(&totals.holder_methods);
    vector_free(&waits);
    vector_free(&spans);
    free(roles);
    return totals.sites;
}
