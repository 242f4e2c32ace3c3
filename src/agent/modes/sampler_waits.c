#include "agent/modes/sampler_waits.h"

#include "os/images.h"
#include "os/system.h"
#include "os/tasks.h"
#include "os/thread.h"

// Polling wakes a thread and reads a file for each thread that ran. Totals are exact at any rate,
// which only decides how finely short waits are told apart.
#define FASTEST_POLL_NS (4 * MILLISECOND)
#define LONGEST_SPAN_NS (500 * MILLISECOND)

enum {
    BUSY_POLLS = 8
};

struct sampler_waits {
    session *session;
    os_thread *poller;
    os_event stop;
    os_frame frames[OS_STACK_MAX_FRAMES];
    uintptr_t spill[OS_STACK_MAX_SPILL];
};

sample_stacks sampler_unsampled(session *s) {
    dictionary *d = session_dictionary(s);
    return (sample_stacks){
        dictionary_stack(d, 0, dictionary_label(d, METHOD_MARKER, "[unsampled]")), 0};
}

static void write_span(sampled_thread *t) {
    if (t->span.weight)
        samples_write(session_samples(t->session),
                      threads_id(session_threads(t->session), t->thread), t->span_stacks, &t->span);
    t->span.weight = 0;
}

static void place(sampled_thread *t, sample_kind kind, sample_stacks stacks, uint64_t now) {
    write_span(t);
    t->span_stacks = stacks;
    t->span = (sample){.time = now, .kind = kind};
    if (t->unplaced_ns > 0) {
        t->span.weight = (uint64_t)t->unplaced_ns;
        t->unplaced_ns = 0;
    }
}

static void place_as_ready(sampled_thread *t, uint64_t now) {
    samples_drain_thread(session_samples(t->session), t->thread);
    place(t, SAMPLE_READY, t->last_running.stack ? t->last_running : sampler_unsampled(t->session),
          now);
    t->busy_polls = 0;
}

// Returns whether the thread has used the processor since the last poll.
static bool catch_up(sampled_thread *t, uint64_t now) {
    uint64_t cpu = os_clock_read(t->clock);
    uint64_t used = cpu - t->polled_cpu;
    t->unplaced_ns += (int64_t)(now - t->polled - used);
    t->polled = now;
    t->polled_cpu = cpu;
    return used != 0;
}

static void extend_wait(sampled_thread *t, uint64_t now) {
    t->span.weight += now - t->polled;
    t->span.time = t->polled = now;
    if (t->span.weight >= LONGEST_SPAN_NS)
        write_span(t);
}

static void poll_thread(sampler_waits *waits, sampled_thread *t) {
    uint64_t activity = os_clock_activity(t->clock);
    uint64_t now = session_now(t->session);
    // A library may have loaded between the last refresh and the walk, and left frames unnamed.
    uint64_t images_version = os_images_version();
    if (t->is_blocked && activity == t->activity && images_version == t->images_version) {
        extend_wait(t, now);
        return;
    }
    bool has_run = catch_up(t, now);
    os_registers registers;
    os_task_state state = os_task_inspect(t->thread->os_id, &registers);
    t->is_blocked = false;
    t->activity = activity;
    t->images_version = images_version;
    if (state == OS_TASK_BLOCKED) {
        os_stack walk = {.frames = waits->frames, .spill = waits->spill};
        os_stack_walk(&registers, &walk);
        // Naming teaches the walk the methods that keep no frame pointer. A wait gets one sample,
        // and its awaiters are found only in the frames that the walk itself has.
        if (walk.spill_count && os_clock_activity(t->clock) == activity) {
            samples_name_stack(session_samples(t->session), &walk);
            os_stack_walk(&registers, &walk);
        }
        // If it woke meanwhile, the walk may have read anything.
        t->is_blocked = os_clock_activity(t->clock) == activity;
        if (t->is_blocked) {
            place(t, SAMPLE_WAITING,
                  samples_name_waiting(session_samples(t->session), t->thread, &walk), now);
            t->busy_polls = 0;
        }
    } else if (state == OS_TASK_UNKNOWN && !has_run && os_task_exists(t->thread->os_id)) {
        session_note(t->session,
                     "some waits have no stack: /proc/self/task/*/syscall is unreadable");
        place(t, SAMPLE_WAITING, sampler_unsampled(t->session), now);
        t->is_blocked = true;
    } else if (state == OS_TASK_RUNNABLE && (!has_run || ++t->busy_polls == BUSY_POLLS)) {
        place_as_ready(t, now);
    }
}

static void poll_all(void *self) {
    sampler_waits *waits = self;
    session *s = waits->session;
    uint64_t period = SECOND / session_options(s)->rate;
    period = period < FASTEST_POLL_NS ? FASTEST_POLL_NS : period;
    clr_prepare_thread(session_runtime(s));
    // Uneven steps, so as not to keep time with the program's own timers.
    for (uint64_t round = 0; !os_event_wait(&waits->stop, period * (round * 37 % 64 + 96) / 128);
         round++) {
        // So that a library loaded a moment ago is known. If this fails, so does the writer's next.
        (void)os_stack_refresh();
        session_lock(s);
        threads *all = session_threads(s);
        for (size_t i = 0; i < threads_count(all); i++) {
            sampled_thread *t = threads_at(all, i)->words[THREAD_WORD_SAMPLER];
            if (t && !t->ended)
                poll_thread(waits, t);
        }
        session_unlock(s);
        if (!session_is_recording(s))
            return;
    }
}

static void on_sample(void *self, thread *t, sample_stacks stacks, const sample *what) {
    (void)self;
    sampled_thread *sampled = t->words[THREAD_WORD_SAMPLER];
    if (sampled && what->kind == SAMPLE_RUNNING)
        sampled->last_running = stacks;
}

sampler_waits *sampler_waits_new(session *s) {
    sampler_waits *waits = calloc(1, sizeof *waits);
    if (waits)
        waits->session = s;
    return waits;
}

void sampler_waits_free(sampler_waits *waits) {
    if (!waits)
        return;
    os_event_raise(&waits->stop);
    os_thread_join(waits->poller);
    free(waits);
}

void sampler_waits_begin(sampler_waits *waits) {
    samples_observe(session_samples(waits->session), on_sample, waits);
    waits->poller = os_thread_start("clrlens waits", poll_all, waits);
    if (!waits->poller)
        session_end(waits->session, "the agent could not start its thread");
}

void sampler_waits_settle(sampled_thread *t) {
    bool is_alive = os_task_exists(t->thread->os_id);
    uint64_t now = t->ended ? t->ended : is_alive ? session_now(t->session) : t->polled;
    if (now > t->polled)
        catch_up(t, now);
    if (t->is_blocked)
        place(t, SAMPLE_WAITING, t->span_stacks, now);
    else
        place_as_ready(t, now);
    write_span(t);
}

void sampler_waits_forget(sampled_thread *t) {
    write_span(t);
    t->span_stacks = t->last_running = (sample_stacks){0};
    t->is_blocked = false;
}
