#include "os/terminal.h"

#include "os/windows/console.h"

#include <io.h>
#include <stdlib.h>
#include <string.h>
#include <windows.h>

// As we found it. The code page is 0 while nothing is changed.
static struct {
    HANDLE screen;
    DWORD mode;
    UINT code_page;
} found;

static HANDLE handle_of(FILE *stream) {
    return (HANDLE)_get_osfhandle(_fileno(stream));
}

void console_restore(void) {
    if (!found.code_page)
        return;
    SetConsoleMode(found.screen, found.mode);
    SetConsoleOutputCP(found.code_page);
    found.code_page = 0;
}

void console_prepare(void) {
    found.screen = handle_of(terminal_is_attached(stderr) ? stderr : stdout);
    if (!GetConsoleMode(found.screen, &found.mode))
        return;
    found.code_page = GetConsoleOutputCP();
    SetConsoleOutputCP(CP_UTF8);
    SetConsoleMode(found.screen, found.mode | ENABLE_VIRTUAL_TERMINAL_PROCESSING);
}

bool terminal_is_attached(FILE *stream) {
    DWORD mode;
    return GetConsoleMode(handle_of(stream), &mode);
}

size_t terminal_width(FILE *stream) {
    CONSOLE_SCREEN_BUFFER_INFO screen;
    if (!GetConsoleScreenBufferInfo(handle_of(stream), &screen))
        return 0;
    return (size_t)screen.srWindow.Right - (size_t)screen.srWindow.Left + 1;
}

bool terminal_has_colour(FILE *stream) {
    const char *refused = getenv("NO_COLOR");
    const char *kind = getenv("TERM");
    DWORD mode;
    return GetConsoleMode(handle_of(stream), &mode) && mode & ENABLE_VIRTUAL_TERMINAL_PROCESSING &&
           !(refused && *refused) && !(kind && strcmp(kind, "dumb") == 0);
}
