#include "os/interrupt.h"

#include <stdatomic.h>
#include <windows.h>

static atomic_bool requested;

// Runs on a thread of its own.
static BOOL WINAPI note_request(DWORD event) {
    bool is_first = !atomic_exchange(&requested, true);
    // When the window closes, returning ends the process. The system allows it a few seconds.
    if (event == CTRL_CLOSE_EVENT)
        Sleep(INFINITE);
    return is_first;
}

void interrupt_defer(void) {
    SetConsoleCtrlHandler(note_request, TRUE);
    // Even if it came ignored, as under `start /b`.
    SetConsoleCtrlHandler(NULL, FALSE);
}

bool interrupt_requested(void) {
    return requested;
}
