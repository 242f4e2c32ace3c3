#include "os/linux/arm64/rule.h"

bool peek_failed(void);

os_registers context_registers(const ucontext_t *context) {
    const mcontext_t *saved = &context->uc_mcontext;
    return (os_registers){
        .pc = saved->pc, .sp = saved->sp, .fp = saved->regs[29], .link = saved->regs[30]};
}

// No register tells, so this reads the code, unless a fault in doing so would be fatal.
bool context_is_after_syscall(const ucontext_t *context) {
    const uint32_t svc = 0xD4000001;
    return !sigismember(&context->uc_sigmask, SIGSEGV) &&
           code_at(context->uc_mcontext.pc - INSTRUCTION) == svc;
}

// Every fault of an instruction has a code of its own here.
bool context_is_protection_fault(const ucontext_t *context) {
    (void)context;
    return false;
}

bool context_cancel_peek(ucontext_t *context) {
    uintptr_t pc = context->uc_mcontext.pc;
    if (pc < (uintptr_t)peek_word || pc >= (uintptr_t)peek_failed)
        return false;
    context->uc_mcontext.pc = (uintptr_t)peek_failed;
    return true;
}
