#include "views/print.h"

#include "os/terminal.h"
#include "profile/allocate.h"
#include "profile/text.h"

void print_line(FILE *out, print_style style, const char *format, ...) {
    static const int codes[] = {[STYLE_STRONG] = 1, [STYLE_FAINT] = 2, [STYLE_WARNING] = 33};
    va_list arguments;
    va_start(arguments, format);
    char *text = allocate_text_list(format, arguments);
    va_end(arguments);
    buffer line = {0};
    text_escape(&line, text);
    if (style != STYLE_PLAIN && terminal_has_colour(out))
        fprintf(out, "\033[%dm%s\033[0m\n", codes[style], buffer_text(&line));
    else
        fprintf(out, "%s\n", buffer_text(&line));
    buffer_free(&line);
    free(text);
}
