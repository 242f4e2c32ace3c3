// Reads and calls that may fault. Each frame has its own handler, so the process gets none.

    .intel_syntax noprefix
    .text

// peek_handle resumes a faulting read at peek_failed.
    .globl peek
    .seh_proc peek
peek:
    push rsi
    .seh_pushreg rsi
    push rdi
    .seh_pushreg rdi
    .seh_handler peek_handle, @except
    .seh_endprologue
    mov rsi, rcx
    mov rdi, rdx
    mov rcx, r8
    rep movsb
    mov eax, 1
    pop rdi
    pop rsi
    ret
    .globl peek_failed
peek_failed:
    xor eax, eax
    pop rdi
    pop rsi
    ret
    .seh_endproc

// bool try_call(void (*function)(void *), void *argument) is a __try and an __except, which GCC
// lacks. The table has one scope: its range, a filter that takes everything, and where to go on.
    .globl try_call
    .seh_proc try_call
try_call:
    sub rsp, 40
    .seh_stackalloc 40
    .seh_handler __C_specific_handler, @except
    .seh_handlerdata
    .long 1
    .rva .Ltry, .Lexcept
    .long 1
    .rva .Lexcept
    .text
    .seh_endprologue
.Ltry:
    mov rax, rcx
    mov rcx, rdx
    call rax
    mov eax, 1
    add rsp, 40
    ret
.Lexcept:
    xor eax, eax
    add rsp, 40
    ret
    .seh_endproc
