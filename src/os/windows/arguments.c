#include "os/windows/arguments.h"

#include <string.h>

#define BLANKS " \t"

// The rules of Microsoft's C runtime since 2008, which .NET's hosts follow. Backslashes are special
// only before a quote, where each pair is one and an odd one makes the quote plain.
const char *arguments_take(const char *line, bool is_program, buffer *out) {
    bool quoted = false;
    while (*line && (quoted || !strchr(BLANKS, *line))) {
        size_t slashes = is_program ? 0 : strspn(line, "\\");
        if (line[slashes] != '"') {
            buffer_add(out, line, slashes ? slashes : 1);
            line += slashes ? slashes : 1;
            continue;
        }
        buffer_add(out, line, slashes / 2);
        line += slashes + 1;
        bool doubled = slashes % 2 == 0 && quoted && !is_program && *line == '"';
        if (slashes % 2 || doubled)
            buffer_add_text(out, "\"");
        else
            quoted = !quoted;
        line += doubled;
    }
    buffer_add(out, "", 1);
    return line + strspn(line, BLANKS);
}
