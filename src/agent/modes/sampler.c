// Samples threads as they use the processor.

#include "agent/engine.h"
#include "agent/modes/sampler_waits.h"
#include "base/glob.h"
#include "os/images.h"
#include "os/tasks.h"
#include "recording/writer.h"

typedef enum {
    PRECISE_UNTRIED,
    PRECISE_ALLOWED,
    PRECISE_REFUSED,
} precise_clock;

typedef struct {
    session *session;
    sampler_waits *waits; // NULL unless the mode records them
    precise_clock precise;
    bool is_running;
    bool has_written_clock; // in this stream
} sampler;

static bool on_tick(void *owner, const os_tick *tick) {
    sampled_thread *sampled = owner;
    session *s = sampled->session;
    sample what = {.time = session_now(s), .weight = tick->cpu_ns, .kind = SAMPLE_RUNNING};
    if (samples_capture_interrupted(session_samples(s), sampled->thread, &tick->registers,
                                    tick->in_kernel, &what))
        return true;
    // A tick that interrupts the capture of an event is the agent's own time: no sample is lost.
    session_lose(s, !queue_is_reserved(&sampled->thread->samples));
    return false;
}

static void refine(sampler *self, const thread *t) {
    sampled_thread *sampled = t->words[THREAD_WORD_SAMPLER];
    if (sampled && !os_clock_refine(sampled->clock) && os_task_exists(t->os_id))
        session_note(self->session,
                     "some threads were sampled by the timer, at no more than %u Hz: the precise "
                     "clock needs a free descriptor and a page of locked memory (ulimit -n, -l)",
                     (unsigned)os_sampling_timer_rate());
}

static void start_thread(sampler *self, thread *t, bool from_birth) {
    if (t->is_agents)
        return;
    sampled_thread *sampled = malloc(sizeof *sampled);
    if (sampled) {
        *sampled = (sampled_thread){.session = self->session, .thread = t};
        sampled->clock = os_clock_start(t->os_id, sampled, from_birth);
    }
    if (!sampled || !sampled->clock) {
        free(sampled);
        if (os_task_exists(t->os_id))
            session_note(self->session, "some threads were not sampled: the system gave no timer "
                                        "for them (ulimit -i)");
        return;
    }
    sampled->polled = session_now(self->session);
    t->words[THREAD_WORD_SAMPLER] = sampled;
    if (self->precise == PRECISE_ALLOWED)
        refine(self, t);
}

static void stop_thread(void *state, thread *t) {
    sampler *self = state;
    session *s = self->session;
    sampled_thread *sampled = t->words[THREAD_WORD_SAMPLER];
    if (!sampled)
        return;
    if (self->waits)
        sampler_waits_settle(sampled);
    t->words[THREAD_WORD_SAMPLER] = NULL;
    sample rest = {.time = sampled->ended ? sampled->ended : session_now(s),
                   .kind = SAMPLE_RUNNING};
    if (os_clock_stop(sampled->clock, &rest.weight))
        free(sampled);
    else
        session_keep(s);
    if (rest.weight)
        samples_write(session_samples(s), threads_id(session_threads(s), t), sampler_unsampled(s),
                      &rest);
}

static void on_added(void *state, thread *t) {
    sampler *self = state;
    if (self->is_running)
        start_thread(self, t, true);
}

// The system forgets a thread's time when it ends, so read it now.
static void on_ending(void *state, thread *t) {
    sampler *self = state;
    sampled_thread *sampled = t->words[THREAD_WORD_SAMPLER];
    if (sampled) {
        os_clock_read(sampled->clock);
        sampled->ended = session_now(self->session);
    }
}

static void set_activity(sampler *self, thread_activity from, thread_activity to) {
    thread *t = threads_current(session_threads(self->session));
    if (t && (t->activity == from || to == THREAD_IN_GC))
        t->activity = to;
}

// The thread that suspends the runtime for a collection is the one that resumes it.
static void on_suspending(void *self, uint32_t reason) {
    if (reason == CLR_SUSPEND_FOR_GC || reason == CLR_SUSPEND_FOR_GC_PREPARATION)
        set_activity(self, THREAD_IN_PROGRAM, THREAD_IN_GC);
}

static void on_resumed(void *self) {
    set_activity(self, THREAD_IN_GC, THREAD_IN_PROGRAM);
}

static void on_compiling(void *self, clr_function function) {
    (void)function;
    set_activity(self, THREAD_IN_PROGRAM, THREAD_IN_JIT);
}

static void on_compiled(void *self, clr_function function, bool succeeded) {
    (void)function, (void)succeeded;
    set_activity(self, THREAD_IN_JIT, THREAD_IN_PROGRAM);
}

// The JIT is told by its library's frames, unless a single-file program has linked it in.
static bool listen(sampler *self, failure *why) {
    static const clr_listener collections = {.suspending = on_suspending, .resumed = on_resumed};
    static const clr_listener both = {.suspending = on_suspending,
                                      .resumed = on_resumed,
                                      .compiling = on_compiling,
                                      .compiled = on_compiled};
    const os_image *runtime = os_image_at(clr_own_code(session_runtime(self->session)));
    if (runtime &&
        (glob_matches("*clr.so", runtime->name) || glob_matches("*clr.dll", runtime->name)))
        return session_listen(self->session, &collections, self, CLR_SUSPENSIONS, why);
    return session_listen(self->session, &both, self, CLR_SUSPENSIONS | CLR_COMPILATIONS, why);
}

static void release(void *state) {
    sampler *self = state;
    sampler_waits_free(self->waits);
    free(self);
}

static void *start(session *s, failure *why) {
    static const threads_watcher watcher = {on_added, on_ending, stop_thread};
    sampler *self = calloc(1, sizeof *self);
    bool samples_waits = mode_named(session_options(s)->mode)->samples_waits;
    if (!self || (samples_waits && !(self->waits = sampler_waits_new(s)))) {
        failure_set(why, "the agent ran out of memory");
        free(self);
        return NULL;
    }
    self->session = s;
    if (!os_sampling_start(session_options(s)->rate, on_tick, why) || !listen(self, why)) {
        os_sampling_stop();
        release(self);
        return NULL;
    }
    session_lock(s);
    threads_watch(session_threads(s), &watcher, self);
    session_unlock(s);
    return self;
}

static void begin(void *state) {
    sampler *self = state;
    threads *all = session_threads(self->session);
    self->is_running = true;
    for (size_t i = 0; i < threads_count(all); i++)
        start_thread(self, threads_at(all, i), false);
    if (self->waits)
        sampler_waits_begin(self->waits);
}

static void write_clock(sampler *self) {
    uint64_t rate = session_options(self->session)->rate;
    bool is_precise = self->precise == PRECISE_ALLOWED;
    buffer *records = session_records(self->session);
    size_t record = record_begin(records, RECORD_CLOCK);
    record_add_text(records, is_precise ? "perf" : "timer");
    record_add_number(
        records, is_precise || rate < os_sampling_timer_rate() ? rate : os_sampling_timer_rate());
    record_end(records, record);
    self->has_written_clock = true;
}

// The timer serves until now, so that the program does not wait for the probe.
static void choose_clock(sampler *self) {
    session_unlock(self->session);
    bool is_allowed = os_sampling_probe();
    session_lock(self->session);
    self->precise = is_allowed ? PRECISE_ALLOWED : PRECISE_REFUSED;
    threads *all = session_threads(self->session);
    for (size_t i = 0; is_allowed && i < threads_count(all); i++)
        refine(self, threads_at(all, i));
}

static void adapt_clocks(sampler *self) {
    threads *all = session_threads(self->session);
    for (size_t i = 0; i < threads_count(all); i++) {
        const sampled_thread *sampled = threads_at(all, i)->words[THREAD_WORD_SAMPLER];
        if (sampled && os_clock_adapt(sampled->clock) &&
            session_options(self->session)->rate > os_sampling_timer_rate())
            session_note(self->session,
                         "threads that ran in short bursts were sampled by the timer, at %u Hz, "
                         "which slows them less",
                         (unsigned)os_sampling_timer_rate());
    }
}

static void tick(void *state) {
    sampler *self = state;
    if (self->precise == PRECISE_UNTRIED)
        choose_clock(self);
    if (!self->has_written_clock)
        write_clock(self);
    adapt_clocks(self);
    if (!os_sampling_is_working())
        session_end(self->session, "the program took over SIGURG, which sampling needs");
}

static void forget(void *state) {
    sampler *self = state;
    threads *all = session_threads(self->session);
    self->has_written_clock = false;
    for (size_t i = 0; self->waits && i < threads_count(all); i++)
        if (threads_at(all, i)->words[THREAD_WORD_SAMPLER])
            sampler_waits_forget(threads_at(all, i)->words[THREAD_WORD_SAMPLER]);
}

static void stop(void *state) {
    sampler *self = state;
    threads *all = session_threads(self->session);
    if (self->is_running && !self->has_written_clock)
        write_clock(self);
    self->is_running = false;
    for (size_t i = 0; i < threads_count(all); i++)
        stop_thread(self, threads_at(all, i));
    os_sampling_stop();
}

const engine sampler_engine = {
    .start = start,
    .begin = begin,
    .tick = tick,
    .forget = forget,
    .stop = stop,
    .release = release,
    .is_pushed = true,
};
