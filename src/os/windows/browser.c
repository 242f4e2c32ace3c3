#include "os/browser.h"

#include "os/launch.h"
#include "os/windows/programs.h"
#include "os/windows/text.h"

#include <errno.h>
#include <objbase.h>
#include <shellapi.h>
#include <stdlib.h>
#include <string.h>

static bool open_with(const char *opener, const char *path, failure *why) {
    buffer line = {0};
    buffer_format(&line, "\"%s\" \"%s\"", opener, path);
    HANDLE process = NULL;
    char *program = launch_find_program(opener);
    int error = program ? program_start(program, buffer_text(&line), &process) : errno;
    free(program);
    buffer_free(&line);
    if (error)
        return fail(why, "cannot start %s: %s", opener, strerror(error));
    // An opener either ends at once or is the browser, so a second tells which.
    DWORD code = 0;
    if (WaitForSingleObject(process, 1000) == WAIT_OBJECT_0)
        GetExitCodeProcess(process, &code);
    CloseHandle(process);
    return code == 0 || fail(why, "%s failed", opener);
}

static bool open_on_desktop(const char *path, failure *why) {
    CoInitializeEx(NULL, COINIT_APARTMENTTHREADED | COINIT_DISABLE_OLE1DDE);
    wchar_t *file = windows_widen(path);
    SHELLEXECUTEINFOW request = {.cbSize = sizeof request,
                                 .fMask = SEE_MASK_NOASYNC | SEE_MASK_FLAG_NO_UI,
                                 .lpFile = file,
                                 .nShow = SW_SHOWNORMAL};
    bool opened = (file && ShellExecuteExW(&request)) || windows_fail(why, GetLastError());
    free(file);
    return opened;
}

bool os_browser_open(const char *path, failure *why) {
    char *absolute = launch_absolute_path(path);
    if (!absolute)
        return windows_fail(why, GetLastError());
    char *opener = windows_variable(L"BROWSER");
    bool opened = opener ? open_with(opener, absolute, why) : open_on_desktop(absolute, why);
    free(opener);
    free(absolute);
    return opened;
}
