#include "os/windows/cpu_time.h"

#include "os/system.h"

#define UNIT_NS 100
#define TRIAL_NS (500 * MICROSECOND)
#define COARSE_STEP_NS (10 * MILLISECOND)

enum {
    TRIALS = 4
};

static double cycles_per_ns;

// The count's rate is not documented. A trial in which the thread lost its processor reads low.
void cpu_time_prepare(void) {
    ULONG64 first = 0, last = 0;
    if (cycles_per_ns > 0)
        return;
    for (int i = 0; i < TRIALS; i++) {
        uint64_t start = os_now_ns();
        if (!QueryThreadCycleTime(GetCurrentThread(), &first))
            return;
        while (os_now_ns() - start < TRIAL_NS)
            continue;
        QueryThreadCycleTime(GetCurrentThread(), &last);
        double rate = (double)(last - first) / (double)(os_now_ns() - start);
        cycles_per_ns = rate > cycles_per_ns ? rate : cycles_per_ns;
    }
}

uint64_t cpu_time_step_ns(void) {
    return cycles_per_ns > 0 ? 0 : COARSE_STEP_NS;
}

static uint64_t units_of(FILETIME time) {
    return (uint64_t)time.dwHighDateTime << 32 | time.dwLowDateTime;
}

uint64_t cpu_time_ns(HANDLE thread) {
    ULONG64 cycles = 0;
    FILETIME created, ended, kernel, user;
    if (cycles_per_ns > 0)
        return QueryThreadCycleTime(thread, &cycles) ? (uint64_t)((double)cycles / cycles_per_ns)
                                                     : 0;
    return GetThreadTimes(thread, &created, &ended, &kernel, &user)
               ? (units_of(kernel) + units_of(user)) * UNIT_NS
               : 0;
}
