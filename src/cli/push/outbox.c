#include "cli/push/outbox.h"

#include "os/system.h"
#include "os/thread.h"
#include "profile/allocate.h"
#include "profile/text.h"

#include <string.h>

#define FIRST_PAUSE_NS (500 * MILLISECOND)
#define LONGEST_PAUSE_NS (30 * SECOND)
#define COMPLAINT_GAP_NS (60 * SECOND)
#define CLOSING_NS (3 * SECOND)
// libcurl looks at the deadline once a second.
#define OVERTIME_NS (1500 * MILLISECOND)
#define NOT_CLOSING UINT64_MAX

enum {
    MAX_ATTEMPTS = 10, // so that a profile on which the server fails does not hold up the rest
    CLOSING_FAILURES = 2,
};

typedef struct parcel {
    struct parcel *next;
    pyroscope_profile profile;
    unsigned attempts;
} parcel;

struct outbox {
    const push_choices *choices;
    pyroscope *server;
    os_thread *sender;
    os_event added, closing, finished;
    _Atomic uint64_t deadline_ns;
    _Atomic uint64_t total, stored, unconfirmed, dropped;

    os_mutex lock; // of these four
    parcel *first, *last;
    size_t size;
    failure trouble; // the latest

    // The sender's own.
    uint64_t next_complaint_ns;
    uint64_t losses_said;
    bool has_complained;
};

static size_t size_of(const parcel *p) {
    return sizeof *p + strlen(p->profile.program) + p->profile.pprof.capacity;
}

static void free_parcel(parcel *p) {
    free(p->profile.program);
    buffer_free(&p->profile.pprof);
    free(p);
}

// With the lock.
static parcel *remove_first(outbox *o) {
    parcel *p = o->first;
    if (p) {
        o->first = p->next;
        o->size -= size_of(p);
    }
    return p;
}

static void enqueue(outbox *o, parcel *p, bool is_oldest) {
    os_mutex_lock(&o->lock);
    p->next = is_oldest ? o->first : NULL;
    *(is_oldest || !o->first ? &o->first : &o->last->next) = p;
    if (!p->next)
        o->last = p;
    o->size += size_of(p);
    for (; o->size > o->choices->max_size && o->first->next; o->dropped++) {
        free_parcel(remove_first(o));
        if (!*o->trouble.message)
            failure_set(&o->trouble, "it takes profiles more slowly than they come");
    }
    os_mutex_unlock(&o->lock);
}

void outbox_add(outbox *o, pyroscope_profile profile) {
    parcel *p = allocate(1, sizeof *p);
    p->profile = profile;
    o->total++;
    enqueue(o, p, false);
    os_event_raise(&o->added);
}

static bool is_closing(const outbox *o) {
    return o->deadline_ns != NOT_CLOSING;
}

static failure take_trouble(outbox *o) {
    os_mutex_lock(&o->lock);
    failure trouble = o->trouble;
    *o->trouble.message = 0;
    os_mutex_unlock(&o->lock);
    return trouble;
}

static void report(outbox *o, bool was_stored) {
    if (is_closing(o))
        return;
    if (was_stored && o->has_complained) {
        command_say("pushing to %s works again", o->choices->url);
        o->has_complained = false;
    }
    if (os_now_ns() < o->next_complaint_ns)
        return;
    failure trouble = take_trouble(o);
    uint64_t losses = o->dropped + o->unconfirmed;
    if (!*trouble.message || (was_stored && losses == o->losses_said))
        return;
    o->losses_said = losses;
    command_say("cannot push to %s: %s (%s dropped and %s unconfirmed so far)", o->choices->url,
                trouble.message, text_count(o->dropped).text, text_count(o->unconfirmed).text);
    o->next_complaint_ns = os_now_ns() + COMPLAINT_GAP_NS;
    o->has_complained = !was_stored;
}

// Takes the parcel. Returns whether the server needs a pause.
static bool deliver(outbox *o, parcel *p) {
    failure why;
    pyroscope_outcome outcome = pyroscope_send(o->server, &p->profile, &o->deadline_ns, &why);
    if (outcome != PYROSCOPE_STORED) {
        os_mutex_lock(&o->lock);
        o->trouble = why;
        os_mutex_unlock(&o->lock);
    }
    if (outcome == PYROSCOPE_UNREACHABLE ||
        (outcome == PYROSCOPE_UNAVAILABLE && ++p->attempts < MAX_ATTEMPTS)) {
        enqueue(o, p, true);
    } else {
        free_parcel(p);
        ++*(outcome == PYROSCOPE_STORED        ? &o->stored
            : outcome == PYROSCOPE_UNCONFIRMED ? &o->unconfirmed
                                               : &o->dropped);
    }
    report(o, outcome == PYROSCOPE_STORED);
    return outcome != PYROSCOPE_STORED && outcome != PYROSCOPE_REFUSED;
}

// Pauses are uneven, so that a fleet does not come back all at once.
static void send_all(void *self) {
    outbox *o = self;
    uint64_t pause = FIRST_PAUSE_NS;
    for (unsigned closing_failures = 0;
         closing_failures < CLOSING_FAILURES && os_now_ns() < o->deadline_ns;) {
        bool is_last_look = is_closing(o);
        os_mutex_lock(&o->lock);
        parcel *p = remove_first(o);
        os_mutex_unlock(&o->lock);
        if (!p && is_last_look)
            break;
        if (!p) {
            os_event_wait(&o->added, LONGEST_PAUSE_NS);
        } else if (!deliver(o, p)) {
            pause = FIRST_PAUSE_NS;
        } else if (is_closing(o)) {
            if (++closing_failures < CLOSING_FAILURES)
                os_sleep_ns(FIRST_PAUSE_NS / 2);
        } else {
            os_event_wait(&o->closing, pause / 2 + os_random() % (pause / 2));
            pause = pause < LONGEST_PAUSE_NS / 2 ? 2 * pause : LONGEST_PAUSE_NS;
        }
    }
    os_event_raise(&o->finished);
}

outbox *outbox_open(const push_choices *choices, failure *why) {
    pyroscope *server = pyroscope_open(choices, why);
    if (!server)
        return NULL;
    outbox *o = allocate(1, sizeof *o);
    o->choices = choices;
    o->server = server;
    o->deadline_ns = NOT_CLOSING;
    if ((o->sender = os_thread_start("clrlens sender", send_all, o)))
        return o;
    failure_set(why, "cannot start a thread");
    pyroscope_close(server);
    free(o);
    return NULL;
}

static void summarize(outbox *o) {
    uint64_t stored = o->stored, unconfirmed = o->unconfirmed;
    buffer losses = {0};
    if (stored < o->total) {
        failure trouble = take_trouble(o);
        buffer_format(&losses, "; %s dropped and %s unconfirmed%s%s",
                      text_count(o->total - stored - unconfirmed).text,
                      text_count(unconfirmed).text, *trouble.message ? ": " : "", trouble.message);
    }
    command_say("pushed %s of %s profiles to %s%s", text_count(stored).text,
                text_count(o->total).text, o->choices->url, buffer_text(&losses));
    buffer_free(&losses);
}

bool outbox_close(outbox *o) {
    o->deadline_ns = os_now_ns() + CLOSING_NS;
    os_event_raise(&o->closing);
    os_event_raise(&o->added);
    bool has_finished = os_event_wait(&o->finished, CLOSING_NS + OVERTIME_NS);
    if (o->total)
        summarize(o);
    bool has_arrived = o->stored || !o->total;
    // Only the system's resolver takes longer, and nothing interrupts that.
    if (!has_finished) {
        os_thread_detach(o->sender);
        return has_arrived;
    }
    os_thread_join(o->sender);
    for (parcel *p; (p = remove_first(o));)
        free_parcel(p);
    pyroscope_close(o->server);
    free(o);
    return has_arrived;
}
