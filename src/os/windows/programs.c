#include "os/windows/programs.h"

#include "base/vector.h"
#include "os/launch.h"
#include "os/windows/arguments.h"
#include "os/windows/handles.h"

#include <errno.h>
#include <string.h>

// What the system can start, in the order in which its shell tries them.
static const char *const endings[] = {".com", ".exe", ".bat", ".cmd"};

static bool ends_with(const char *name, const char *ending) {
    size_t length = strlen(name);
    return length >= strlen(ending) && _stricmp(name + length - strlen(ending), ending) == 0;
}

static bool is_file(const char *path) {
    return !(handle_attributes(path) & FILE_ATTRIBUTE_DIRECTORY);
}

static char *find_in(const char *folder, size_t length, const char *name) {
    buffer path = {0};
    for (size_t i = 0; i < length; i++)
        buffer_add(&path, folder + i, folder[i] != '"');
    buffer_format(&path, "%s%s", path.size ? "\\" : "", name);
    size_t stem = path.size;
    char *found = NULL;
    for (size_t i = 0; i < COUNT_OF(endings) && !found; i++) {
        buffer_truncate(&path, stem);
        buffer_add_text(&path, ends_with(name, endings[i]) ? "" : endings[i]);
        found = is_file(buffer_text(&path)) ? launch_absolute_path(path.data) : NULL;
    }
    buffer_free(&path);
    return found;
}

char *launch_find_program(const char *name) {
    bool has_folder = strpbrk(name, "\\/:") != NULL;
    char *found = has_folder || NeedCurrentDirectoryForExePathW(L"") ? find_in("", 0, name) : NULL;
    char *search = has_folder ? NULL : windows_variable(L"PATH");
    for (const char *entry = search; entry && *entry && !found;) {
        size_t length = strcspn(entry, ";");
        found = length ? find_in(entry, length, name) : NULL;
        entry += length + (entry[length] == ';');
    }
    free(search);
    errno = is_file(name) ? ENOEXEC : ENOENT;
    return found;
}

// Quotes keep &, | and the like from the shell, but not %NAME%. So each % is followed by an empty
// slice of a variable that always exists, which leaves the shell no name to expand.
static void add_for_batch(buffer *out, const char *word) {
    bool is_plain = *word && !strpbrk(word, " \t\"&|<>^()%!,;=");
    buffer_add_text(out, is_plain ? "" : "\"");
    for (size_t slashes = 0;; word++) {
        // The program that the file passes the word to reads backslashes before a quote in pairs.
        for (size_t i = 0; i < slashes && (*word == '"' || (!*word && !is_plain)); i++)
            buffer_add_text(out, "\\");
        slashes = *word == '\\' ? slashes + 1 : 0;
        if (!*word)
            break;
        buffer_add(out, word, 1);
        buffer_add_text(out, *word == '"' ? "\"" : *word == '%' ? "%cd:~,%" : "");
    }
    buffer_add_text(out, is_plain ? "" : "\"");
}

static void add_batch_line(buffer *out, const char *path, const char *line) {
    buffer_add_text(out, "cmd.exe /d /e:on /v:off /s /c \"");
    add_for_batch(out, path);
    buffer word = {0};
    for (line = arguments_take(line, true, &word); *line;) {
        buffer_truncate(&word, 0);
        line = arguments_take(line, false, &word);
        buffer_add_text(out, " ");
        add_for_batch(out, buffer_text(&word));
    }
    buffer_add_text(out, "\"");
    out->failed |= word.failed;
    buffer_free(&word);
}

static HANDLE inheritable(DWORD stream) {
    HANDLE handle = GetStdHandle(stream);
    SetHandleInformation(handle, HANDLE_FLAG_INHERIT, HANDLE_FLAG_INHERIT);
    return handle;
}

static int create(const wchar_t *program, const char *line, HANDLE *process) {
    STARTUPINFOW streams = {.cb = sizeof streams,
                            .dwFlags = STARTF_USESTDHANDLES,
                            .hStdInput = inheritable(STD_INPUT_HANDLE),
                            .hStdOutput = inheritable(STD_OUTPUT_HANDLE),
                            .hStdError = inheritable(STD_ERROR_HANDLE)};
    wchar_t *wide_line = windows_widen(line);
    PROCESS_INFORMATION started = {0};
    int error = 0;
    if (program && wide_line &&
        CreateProcessW(program, wide_line, NULL, NULL, TRUE, 0, NULL, NULL, &streams, &started))
        CloseHandle(started.hThread);
    else
        error = windows_errno(GetLastError());
    free(wide_line);
    *process = started.hProcess;
    return error;
}

static int start_batch(const char *path, const char *line, HANDLE *process) {
    // The shell would end the command there.
    if (strpbrk(line, "\r\n"))
        return EINVAL;
    wchar_t shell[MAX_PATH + sizeof "\\cmd.exe"] = L"";
    GetSystemDirectoryW(shell, MAX_PATH);
    wcsncat(shell, L"\\cmd.exe", sizeof "\\cmd.exe");
    buffer shell_line = {0};
    add_batch_line(&shell_line, path, line);
    int error = shell_line.failed ? ENOMEM : create(shell, shell_line.data, process);
    buffer_free(&shell_line);
    return error;
}

int program_start(const char *path, const char *line, HANDLE *process) {
    if (ends_with(path, ".bat") || ends_with(path, ".cmd"))
        return start_batch(path, line, process);
    wchar_t *program = windows_path(path);
    int error = create(program, line, process);
    free(program);
    return error;
}
