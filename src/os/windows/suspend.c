#include "os/windows/suspend.h"

#include "base/vector.h"

#include <stdatomic.h>
#include <string.h>
#include <winternl.h>

void NTAPI RtlAcquirePebLock(void);
void NTAPI RtlReleasePebLock(void);

enum {
    STUB_SIZE = 4 * sizeof(uintptr_t) // of each system call in ntdll
};

static const char *const waiting_calls[] = {
    "NtAlpcSendWaitReceivePort",
    "NtDelayExecution",
    "NtDeviceIoControlFile",
    "NtFlushBuffersFile",
    "NtFsControlFile",
    "NtLockFile",
    "NtReadFile",
    "NtRemoveIoCompletion",
    "NtRemoveIoCompletionEx",
    "NtSignalAndWaitForSingleObject",
    "NtWaitForAlertByThreadId",
    "NtWaitForKeyedEvent",
    "NtWaitForMultipleObjects",
    "NtWaitForSingleObject",
    "NtWaitForWorkViaWorkerFactory",
    "NtWriteFile",
    "KiFastSystemCallRet", // where a 32-bit system returns from any call
};
static _Atomic uintptr_t waiting_stubs[COUNT_OF(waiting_calls)];

__attribute__((constructor)) static void find_waiting_stubs(void) {
    HMODULE system = GetModuleHandleW(L"ntdll.dll");
    for (size_t i = 0; i < COUNT_OF(waiting_calls); i++)
        waiting_stubs[i] = (uintptr_t)GetProcAddress(system, waiting_calls[i]);
}

bool stack_copy_may_wait(const stack_copy *copy) {
    uintptr_t pc = context_registers(&copy->view.context).pc;
    for (size_t i = 0; i < COUNT_OF(waiting_stubs); i++)
        if (pc - waiting_stubs[i] < STUB_SIZE)
            return true;
    // The calls of the window manager, which wait for messages.
    const os_image *image = os_image_at(pc);
    return image && _stricmp(image->name, "win32u.dll") == 0;
}

bool suspendable_open(suspendable *thread, uint32_t id) {
    // THREAD_BASIC_INFORMATION
    struct {
        NTSTATUS status;
        const NT_TIB *block;
        CLIENT_ID ids;
        uintptr_t affinity;
        LONG priorities[2];
    } facts = {0};
    HANDLE handle = OpenThread(
        THREAD_SUSPEND_RESUME | THREAD_GET_CONTEXT | THREAD_QUERY_INFORMATION, FALSE, id);
    if (!handle)
        return false;
    NtQueryInformationThread(handle, ThreadBasicInformation, &facts, sizeof facts, NULL);
    *thread = (suspendable){handle, facts.block};
    if (facts.block && (uintptr_t)facts.ids.UniqueProcess == GetCurrentProcessId())
        return true;
    CloseHandle(handle);
    return false;
}

// Suspending is only a request; reading the registers waits for it.
static bool copy_suspended(const suspendable *thread, stack_copy *copy) {
    stack_view *view = &copy->view;
    NT_TIB block;
    view->context.ContextFlags = CONTEXT_CONTROL;
    view->context.ContextFlags |= CONTEXT_INTEGER;
    if (!GetThreadContext(thread->handle, &view->context) ||
        !os_read_memory((uintptr_t)thread->block, &block, sizeof block))
        return false;
    uintptr_t sp = context_registers(&view->context).sp, top = (uintptr_t)block.StackBase;
    // A frame may reach below the pages that have been touched.
    uintptr_t first = sp < (uintptr_t)block.StackLimit ? (uintptr_t)block.StackLimit : sp;
    if (sp >= top || first - sp >= STACK_COPY_LIMIT)
        return false;
    view->is_cut = top - sp > STACK_COPY_LIMIT;
    view->low = sp;
    view->high = view->is_cut ? sp + STACK_COPY_LIMIT : top;
    view->shift = (uintptr_t)copy->bytes - sp;
    return os_read_memory(first, copy->bytes + (first - sp), view->high - first);
}

// ExitProcess takes this lock before it ends the other threads. So it cannot end this one between
// the suspension and the resumption, and leave its own caller suspended for good.
bool suspend_and_copy(const suspendable *thread, stack_copy *copy) {
    RtlAcquirePebLock();
    bool is_suspended = SuspendThread(thread->handle) != (DWORD)-1;
    bool is_copied = is_suspended && copy_suspended(thread, copy);
    if (is_suspended)
        ResumeThread(thread->handle);
    RtlReleasePebLock();
    return is_copied;
}

os_registers stack_copy_registers(const stack_copy *copy) {
    os_registers registers = context_registers(&copy->view.context);
    registers.copy = &copy->view;
    return registers;
}
