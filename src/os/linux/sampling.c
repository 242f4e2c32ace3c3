#include "os/sampling.h"

#include "os/linux/faults.h"
#include "os/linux/libc.h"
#include "os/linux/perf_clock.h"
#include "os/linux/processor.h"
#include "os/system.h"
#include "os/tasks.h"
#include "os/thread.h"

#include <errno.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <time.h>

// A signal handler may find a clock at any time, so none is ever freed: each stays in its bucket,
// for the next thread whose id falls there.
struct os_clock {
    os_clock *next;
    _Atomic uint32_t thread; // 0 while free
    char *side_stack;        // kept as long as the thread lives, which may be running on it

    // Sequentially consistent: either the handler sees no owner, or os_clock_stop sees it ticking.
    void *_Atomic owner;
    atomic_bool is_ticking;

    timer_t timer;
    perf_clock *_Atomic perf;
    uint64_t origin_ns;
    uint64_t last_read_ns;
    uint64_t unseen_ns; // in no sample, and never to be

    // For os_clock_adapt.
    uint32_t judged_switches;
    uint64_t judged_ns;
    uint64_t retry_ns; // 0 unless the precise clock was taken away

    // The handler's.
    _Atomic uint64_t accounted_ns; // processor time up to here is in ticks, or is owed
    uint64_t owed_ns;              // periods that ended in the kernel
    uint64_t user_ns;
    uint64_t system_ns;
};

// The kernel's clocks of one thread's time.
enum {
    CPU_BY_TICKS,
    CPU_USER_BY_TICKS,
    CPU_EXACT,
};

enum {
    BUCKETS = 1024,
    SWITCHES_TO_JUDGE = 256,
};

#define SHORTEST_MEAN_RUN_NS (250 * MICROSECOND)
#define RETRY_AFTER_CPU_NS (500 * MILLISECOND)

static os_clock *_Atomic buckets[BUCKETS];
static os_tick_handler handler;
static uint64_t period_ns;
static uint64_t timers_left;
static struct sigaction previous;
static bool is_installed;

// As pthread_getcpuclockid makes them. Thread 0 is the caller.
static clockid_t cpu_clock(uint32_t thread, unsigned kind) {
    enum {
        PER_THREAD = 4
    };
    return (clockid_t)(~thread << 3 | PER_THREAD | kind);
}

static uint64_t read_cpu(uint32_t thread, unsigned kind) {
    struct timespec time = {0};
    clock_gettime(cpu_clock(thread, kind), &time);
    return (uint64_t)time.tv_sec * SECOND + (uint64_t)time.tv_nsec;
}

static os_clock *find(uint32_t bucket, uint32_t thread) {
    os_clock *clock = buckets[bucket % BUCKETS];
    while (clock && clock->thread != thread)
        clock = clock->next;
    return clock;
}

static os_clock *own_clock(void) {
    uint32_t thread = os_thread_id();
    return find(thread, thread);
}

char *sampling_side_stack(void) {
    const os_clock *clock = own_clock();
    return clock ? clock->side_stack : NULL;
}

// The timer fires at each of the kernel's ticks, and is delivered on the way back to user mode.
// So if system time has grown, the thread has just come from the system call or page fault that
// the tick found it in.
static bool ticked_in_kernel(os_clock *clock) {
    uint64_t user = read_cpu(0, CPU_USER_BY_TICKS);
    uint64_t system = read_cpu(0, CPU_BY_TICKS) - user;
    bool in_kernel = (int64_t)(system - clock->system_ns) > (int64_t)(user - clock->user_ns);
    clock->user_ns = user;
    clock->system_ns = system;
    return in_kernel;
}

// Each period of the thread's time goes to one sample. A period that ends in user mode has its own.
// Those that end in the kernel are owed to the next timer tick there.
static void weigh(os_clock *clock, bool by_timer, const ucontext_t *context, os_tick *tick) {
    bool is_precise = clock->perf != NULL;
    if (by_timer)
        tick->in_kernel = is_precise ? ticked_in_kernel(clock) : context_is_after_syscall(context);
    if (by_timer && is_precise && !tick->in_kernel)
        return;

    uint64_t elapsed = read_cpu(0, CPU_EXACT) - clock->accounted_ns;
    if (by_timer && is_precise) {
        elapsed -= elapsed % period_ns;
        tick->cpu_ns = clock->owed_ns + elapsed;
        clock->owed_ns = 0;
    } else {
        uint64_t periods = by_timer ? 0 : (elapsed + period_ns / 2) / period_ns;
        uint64_t missed = periods > 1 ? (periods - 1) * period_ns : 0;
        tick->cpu_ns = elapsed - missed;
        clock->owed_ns += missed;
    }
    clock->accounted_ns += elapsed;
}

static void tick_clock(os_clock *clock, bool by_timer, const ucontext_t *context) {
    clock->is_ticking = true;
    void *owner = clock->owner;
    os_tick tick = {.registers = context_registers(context)};
    if (owner)
        weigh(clock, by_timer, context, &tick);
    if (tick.cpu_ns) {
        tick.registers.top = own_stack_top(tick.registers.sp);
        // A fault here would be fatal, or would overwrite the one being handled: do not walk.
        if (sigismember(&context->uc_sigmask, SIGSEGV))
            tick.registers.sp = 0;
        if (!handler(owner, &tick))
            clock->unseen_ns += tick.cpu_ns;
    }
    clock->is_ticking = false;
}

static void on_signal(int number, siginfo_t *info, void *context) {
    int error = errno;
    os_clock *clock = own_clock();
    bool by_timer = info->si_code == SI_TIMER && info->si_value.sival_ptr == clock;
    // The kernel's own SIGURG, for urgent data on a socket, comes as SI_KERNEL.
    if (!by_timer && info->si_code != POLL_IN)
        signal_forward(&previous, number, info, context);
    else if (clock)
        tick_clock(clock, by_timer, context);
    errno = error;
}

static void free_if_gone(os_clock *clock) {
    if (!clock->thread || os_task_exists(clock->thread))
        return;
    clock->thread = 0;
    os_pages_free(clock->side_stack, SIDE_STACK_SIZE);
    clock->side_stack = NULL;
}

bool os_sampling_is_working(void) {
    struct sigaction current;
    return sigaction(SAMPLING_SIGNAL, NULL, &current) == 0 && current.sa_sigaction == on_signal;
}

bool os_sampling_start(uint64_t rate, os_tick_handler on_tick, failure *why) {
    for (size_t i = 0; i < BUCKETS; i++)
        for (os_clock *clock = buckets[i]; clock; clock = clock->next)
            free_if_gone(clock);
    handler = on_tick;
    // A little short, so as not to keep step with the kernel's tick or the program's own timers.
    period_ns = SECOND / rate - SECOND / rate / 311;
    // Each timer holds one of the user's pending signals, which the runtime needs too.
    struct rlimit pending = {0};
    getrlimit(RLIMIT_SIGPENDING, &pending);
    timers_left = pending.rlim_cur / 2;

    if (is_installed)
        return os_sampling_is_working() ||
               fail(why, "the program has taken over SIGURG, which sampling needs");
    // No SA_ONSTACK: the runtime keeps live frames on the alternate stack after it has left it. So
    // a handler that needs that stack cannot be called from ours. Go's would end the process.
    if (sigaction(SAMPLING_SIGNAL, NULL, &previous) == 0 && (previous.sa_flags & SA_ONSTACK) &&
        previous.sa_handler != SIG_DFL && previous.sa_handler != SIG_IGN)
        return fail(why, "the program handles SIGURG on an alternate stack, as a library in Go "
                         "does, so it cannot be sampled; --mode memory needs no signal");
    struct sigaction action = {.sa_sigaction = on_signal, .sa_flags = SA_SIGINFO | SA_RESTART};
    sigfillset(&action.sa_mask);
    sigdelset(&action.sa_mask, SIGSEGV);
    sigdelset(&action.sa_mask, SIGBUS);
    is_installed = sigaction(SAMPLING_SIGNAL, &action, &previous) == 0;
    return is_installed || fail(why, "cannot handle SIGURG: %s", strerror(errno));
}

void os_sampling_stop(void) {
    if (os_sampling_is_working())
        is_installed = sigaction(SAMPLING_SIGNAL, &previous, NULL) != 0;
}

bool os_sampling_probe(void) {
    perf_clock *clock = perf_clock_open(os_thread_id(), SECOND, SAMPLING_SIGNAL);
    perf_clock_close(clock);
    return clock != NULL;
}

uint64_t os_sampling_timer_rate(void) {
    struct timespec tick = {0};
    clock_getres(CLOCK_MONOTONIC_COARSE, &tick);
    uint64_t tick_ns = tick.tv_nsec > 0 ? (uint64_t)tick.tv_nsec : 4 * MILLISECOND;
    return (SECOND + tick_ns / 2) / tick_ns;
}

static os_clock *claim(uint32_t thread) {
    os_clock *clock = find(thread, thread);
    if (!clock)
        clock = find(thread, 0);
    if (!clock && (clock = calloc(1, sizeof *clock))) {
        clock->next = buckets[thread % BUCKETS];
        buckets[thread % BUCKETS] = clock;
    }
    if (!clock || (!clock->side_stack && !(clock->side_stack = os_pages_allocate(SIDE_STACK_SIZE))))
        return NULL;
    clock->thread = thread;
    return clock;
}

static void set_timer(os_clock *clock, uint64_t interval_ns) {
    struct timespec interval = {(time_t)(interval_ns / SECOND), (long)(interval_ns % SECOND)};
    timer_settime(clock->timer, 0, &(struct itimerspec){interval, interval}, NULL);
}

os_clock *os_clock_start(uint32_t thread, void *owner, bool from_birth) {
    os_clock *clock = timers_left ? claim(thread) : NULL;
    if (!clock)
        return NULL;
    struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID,
                             .sigev_signo = SAMPLING_SIGNAL,
                             .sigev_value.sival_ptr = clock};
    event.sigev_notify_thread_id = (pid_t)thread;
    if (timer_create(cpu_clock(thread, CPU_EXACT), &event, &clock->timer) != 0) {
        free_if_gone(clock);
        return NULL;
    }
    timers_left--;
    // What a thread used before its clock started belongs to no sample.
    clock->accounted_ns = clock->last_read_ns = read_cpu(thread, CPU_EXACT);
    clock->origin_ns = from_birth ? 0 : clock->accounted_ns;
    clock->retry_ns = 0;
    clock->owed_ns = clock->user_ns = clock->system_ns = 0;
    clock->unseen_ns = clock->accounted_ns - clock->origin_ns;
    clock->owner = owner;
    set_timer(clock, period_ns);
    return clock;
}

bool os_clock_refine(os_clock *clock) {
    if (clock->perf)
        return true;
    clock->perf = perf_clock_open(clock->thread, period_ns, SAMPLING_SIGNAL);
    if (!clock->perf)
        return false;
    set_timer(clock, 100 * MICROSECOND); // at each of the kernel's ticks
    clock->judged_switches = perf_clock_switches(clock->perf);
    clock->judged_ns = read_cpu(clock->thread, CPU_EXACT);
    return true;
}

bool os_clock_adapt(os_clock *clock) {
    if (clock->retry_ns && clock->accounted_ns >= clock->retry_ns)
        clock->retry_ns = os_clock_refine(clock) ? 0 : clock->accounted_ns + RETRY_AFTER_CPU_NS;
    if (!clock->perf)
        return false;
    // The count goes up by two for each switch.
    uint32_t switches = (perf_clock_switches(clock->perf) - clock->judged_switches) / 2;
    if (switches < SWITCHES_TO_JUDGE)
        return false;
    uint64_t now = read_cpu(clock->thread, CPU_EXACT), used = now - clock->judged_ns;
    clock->judged_switches += 2 * switches;
    clock->judged_ns = now;
    if (used / switches >= SHORTEST_MEAN_RUN_NS)
        return false;
    perf_clock_close(atomic_exchange(&clock->perf, NULL));
    set_timer(clock, period_ns);
    clock->retry_ns = now + RETRY_AFTER_CPU_NS;
    return true;
}

uint64_t os_clock_read(os_clock *clock) {
    uint64_t now = read_cpu(clock->thread, CPU_EXACT);
    if (now > clock->last_read_ns)
        clock->last_read_ns = now;
    return clock->last_read_ns - clock->origin_ns;
}

uint64_t os_clock_activity(os_clock *clock) {
    return clock->perf ? perf_clock_switches(clock->perf) : os_clock_read(clock);
}

bool os_clock_stop(os_clock *clock, uint64_t *unsampled_ns) {
    clock->owner = NULL;
    timer_delete(clock->timer);
    timers_left++;
    perf_clock_close(atomic_exchange(&clock->perf, NULL));
    for (int waits = 0; clock->is_ticking && waits < 2000; waits++)
        os_sleep_ns(MILLISECOND);

    os_clock_read(clock);
    *unsampled_ns = clock->unseen_ns + clock->owed_ns;
    if (clock->last_read_ns > clock->accounted_ns)
        *unsampled_ns += clock->last_read_ns - clock->accounted_ns;
    free_if_gone(clock);
    return !clock->is_ticking;
}
