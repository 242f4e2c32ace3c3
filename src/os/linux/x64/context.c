#include "os/linux/processor.h"

bool peek_failed(void);

os_registers context_registers(const ucontext_t *context) {
    const greg_t *registers = context->uc_mcontext.gregs;
    return (os_registers){
        .pc = (uintptr_t)registers[REG_RIP],
        .sp = (uintptr_t)registers[REG_RSP],
        .fp = (uintptr_t)registers[REG_RBP],
    };
}

// `syscall` leaves its return address in rcx.
bool context_is_after_syscall(const ucontext_t *context) {
    return context->uc_mcontext.gregs[REG_RCX] == context->uc_mcontext.gregs[REG_RIP];
}

bool context_is_protection_fault(const ucontext_t *context) {
    const greg_t general_protection = 13;
    return context->uc_mcontext.gregs[REG_TRAPNO] == general_protection;
}

bool context_cancel_peek(ucontext_t *context) {
    uintptr_t pc = context_registers(context).pc;
    if (pc < (uintptr_t)peek_word || pc >= (uintptr_t)peek_failed)
        return false;
    context->uc_mcontext.gregs[REG_RIP] = (greg_t)peek_failed;
    return true;
}
