// Gives the command's `main` what it has elsewhere: arguments in UTF-8, and streams that pass
// bytes unchanged.
#include "base/vector.h"
#include "os/system.h"
#include "os/windows/console.h"

#include <fcntl.h>
#include <io.h>
#include <stdio.h>
#include <string.h>
#include <windows.h>

int main(int count, char **arguments);

static BOOL WINAPI restore_before_dying(DWORD event) {
    (void)event;
    console_restore();
    return FALSE;
}

static void finish(void) {
    fflush(stdout);
    console_restore();
}

int wmain(void) {
    static buffer words;
    static VECTOR(char *) arguments;
    os_process_arguments(&words);
    bool whole = !words.failed;
    for (size_t at = 0; whole && at < words.size; at += strlen(words.data + at) + 1)
        whole = vector_push(&arguments, words.data + at);
    if (!whole || !vector_push(&arguments, NULL))
        return EXIT_FAILURE;

    _setmode(_fileno(stdout), _O_BINARY);
    _setmode(_fileno(stderr), _O_BINARY);
    // A console would otherwise get one byte at a time.
    setvbuf(stdout, NULL, _IOFBF, 1 << 16);
    console_prepare();
    SetConsoleCtrlHandler(restore_before_dying, TRUE);
    atexit(finish);
    return main((int)arguments.count - 1, arguments.items);
}
