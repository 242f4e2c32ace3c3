#include "os/linux/faults.h"

#include "base/vector.h"
#include "os/linux/processor.h"

#include <errno.h>
#include <sys/syscall.h>
#include <unistd.h>

// A handler that the program installs later calls ours in turn. To get in front again without a
// loop, each time takes another function, with its own memory of who comes next.
enum {
    LAYERS = 4
};

static struct guard {
    int number;
    unsigned layers;
    struct sigaction previous[LAYERS];
} guards[] = {{.number = SIGSEGV}, {.number = SIGBUS}};

typedef struct {
    const struct sigaction *previous;
    int number;
    siginfo_t *info;
    ucontext_t *context;
} fault;

bool signal_forward(const struct sigaction *previous, int number, siginfo_t *info, void *context) {
    if (previous->sa_handler == SIG_DFL || previous->sa_handler == SIG_IGN)
        return false;
    if (previous->sa_flags & SA_SIGINFO)
        previous->sa_sigaction(number, info, context);
    else
        previous->sa_handler(number);
    return true;
}

static void forward(const fault *f) {
    if (signal_forward(f->previous, f->number, f->info, f->context))
        return;
    // The instruction faults again, and ends the process as it would have. A signal that was sent
    // has to be sent again.
    sigaction(f->number, f->previous, NULL);
    if (f->info->si_code <= 0)
        raise(f->number);
}

static void mask_sampling(int how) {
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SAMPLING_SIGNAL);
    pthread_sigmask(how, &signals, NULL);
}

// For a null dereference the runtime's handler never returns, so nothing else would unblock.
static void forward_sampled(void *argument) {
    mask_sampling(SIG_UNBLOCK);
    forward(argument);
    mask_sampling(SIG_BLOCK);
}

// Whether the runtime will make an exception of it. A stack overflow is reported from a stack that
// is smaller still, and a library's own handler may insist on the stack that it was called on.
static bool is_managed_fault(const fault *f) {
    uintptr_t page = (uintptr_t)getpagesize();
    os_registers at = context_registers(f->context);
    const os_image *image = os_image_at(at.pc);
    return (uintptr_t)f->info->si_addr - (at.sp - page) >= 2 * page &&
           (!image || image == os_image_at((uintptr_t)f->previous->sa_sigaction)) &&
           !sigismember(&f->context->uc_sigmask, SAMPLING_SIGNAL);
}

// For use where a fault would be fatal. The kernel reads the mask before it refuses the request.
static bool is_unreadable(uintptr_t address) {
    int error = errno;
    bool failed =
        syscall(SYS_rt_sigprocmask, -1, address, NULL, sizeof(uint64_t)) != 0 && errno == EFAULT;
    errno = error;
    return failed;
}

// When a signal does not fit on what is left of a stack, the kernel sends SIGSEGV in its place,
// which the runtime would not know for an overflow.
static bool is_undelivered_sample(const siginfo_t *info, const ucontext_t *context) {
    const uintptr_t page = 4096, largest_frame = 4 * page;
    if (info->si_code != SI_KERNEL || context_is_protection_fault(context) ||
        sigismember(&context->uc_sigmask, SAMPLING_SIGNAL))
        return false;
    for (uintptr_t below = 0; below <= largest_frame; below += page)
        if (is_unreadable(context_registers(context).sp - below))
            return true;
    return false;
}

static void on_fault(unsigned layer, int number, siginfo_t *info, ucontext_t *context) {
    if (is_undelivered_sample(info, context) || (info->si_code > 0 && context_cancel_peek(context)))
        return;
    fault f = {&guards[number == SIGBUS].previous[layer], number, info, context};
    if (!is_managed_fault(&f)) {
        forward(&f);
        return;
    }
    stack_t alternate = context->uc_stack;
    char *side = sampling_side_stack();
    if (!side || alternate.ss_size >= SIDE_STACK_SIZE ||
        (uintptr_t)&f - (uintptr_t)alternate.ss_sp >= alternate.ss_size) {
        forward_sampled(&f);
        return;
    }
    // With DOTNET_EnableAlternateStackCheck the runtime reads from here which stack it is on.
    context->uc_stack = (stack_t){.ss_sp = side, .ss_size = SIDE_STACK_SIZE};
    call_on_stack(forward_sampled, &f, side + SIDE_STACK_SIZE);
    context->uc_stack = alternate;
}

#define LAYER(n)                                                                                   \
    static void on_fault_##n(int number, siginfo_t *info, void *context) {                         \
        on_fault(n, number, info, context);                                                        \
    }
LAYER(0)
LAYER(1)
LAYER(2)
LAYER(3)

static void (*const handlers[LAYERS])(int, siginfo_t *, void *) = {on_fault_0, on_fault_1,
                                                                   on_fault_2, on_fault_3};

// Returns whether one of ours is in front. The program may have put back an earlier one.
static bool find_front(struct guard *g, struct sigaction *front) {
    sigaction(g->number, NULL, front);
    for (unsigned layer = 0; layer < LAYERS; layer++) {
        if (front->sa_sigaction == handlers[layer]) {
            g->layers = layer + 1;
            return true;
        }
    }
    return false;
}

bool faults_guard(void) {
    for (struct guard *g = guards; g < guards + COUNT_OF(guards); g++) {
        struct sigaction action;
        if (find_front(g, &action))
            continue;
        if (g->layers == LAYERS)
            return false;
        g->previous[g->layers] = action;
        action.sa_sigaction = handlers[g->layers++];
        action.sa_flags = (int)((unsigned)action.sa_flags & ~SA_RESETHAND) | SA_SIGINFO;
        sigaddset(&action.sa_mask, SAMPLING_SIGNAL);
        if (sigaction(g->number, &action, NULL) != 0)
            return false;
    }
    return true;
}

void faults_release(void) {
    for (struct guard *g = guards; g < guards + COUNT_OF(guards); g++) {
        struct sigaction front;
        if (find_front(g, &front))
            sigaction(g->number, &g->previous[--g->layers], NULL);
    }
}
