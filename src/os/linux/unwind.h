// What the parts of the Linux stack walker share. All of it is signal-safe unless marked.
#pragma once

#include "os/images.h"
#include "os/stack.h"

#include <signal.h>

// How to get from an address to its caller. The base is the stack pointer just before the call:
// the return address is the word below it.
typedef enum {
    RULE_UNKNOWN,
    RULE_FROM_SP, // base = sp + offset
    RULE_FROM_FP, // base = fp + offset
    RULE_SIGNAL,  // the stack holds the registers that a signal interrupted
    RULE_FAULT,   // as from sp, but the caller was interrupted, and its pc is above its saved fp
    RULE_ROOT,
} rule_kind;

typedef struct {
    uint32_t kind : 3;
    uint32_t offset : 21;  // in words
    uint32_t saved_fp : 8; // words below the base where the caller's fp is; 0 if still in fp
} unwind_rule;

#define FRAME_POINTER_RULE ((unwind_rule){RULE_FROM_FP, 2, 2})

// A cache, which may forget.
unwind_rule rules_find(uintptr_t address);
void rules_learn(uintptr_t address, unwind_rule rule);
void rules_forget(void);

// From an image's .eh_frame.
unwind_rule dwarf_rule(uintptr_t unwind_index, uintptr_t address, bool is_interrupted);
uintptr_t dwarf_function_start(const os_image *image, uintptr_t address);

// Of the image that holds the address, or 0. Where libc can tell, it knows even a library that was
// loaded since the last refresh.
uintptr_t images_unwind_index(uintptr_t address);

// Returns whether any image has gone. Not signal-safe.
bool images_refresh(void);

// Reads a word that may not be mapped.
bool peek_word(uintptr_t address, uintptr_t *word);

// What a function's first instructions have done by a given address.
typedef struct {
    uint32_t depth;    // bytes that the stack has grown by
    uint32_t fp_depth; // that, when fp was pushed
    bool has_frame_pointer;
} prologue;

prologue prologue_read(uintptr_t start, uintptr_t stop);

// Whether the instruction before `address` is a call.
bool follows_call(uintptr_t address);

// The registers in a signal's context. `top` is left 0.
os_registers context_registers(const ucontext_t *context);

// Whether the signal arrived as a system call returned.
bool context_is_after_syscall(const ucontext_t *context);

// If the fault was in peek_word or os_read_memory, makes that call return false.
bool context_cancel_peek(ucontext_t *context);

// Calls `function` on another stack, whose end is `top`.
void call_on_stack(void (*function)(void *), void *argument, void *top);

// Where the calling thread's stack ends, if `sp` is in it; or 0.
uintptr_t own_stack_top(uintptr_t sp);
