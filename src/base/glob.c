#include "base/glob.h"

#include <stddef.h>

static int fold(char c) {
    return c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c;
}

static const char *next_character(const char *text) {
    do
        text++;
    while ((*text & 0xC0) == 0x80);
    return text;
}

bool glob_matches(const char *pattern, const char *text) {
    const char *after_star = NULL;
    const char *retry = NULL;
    while (*text) {
        if (*pattern == '*') {
            after_star = ++pattern;
            retry = text;
        } else if (*pattern == '?') {
            pattern++;
            text = next_character(text);
        } else if (fold(*pattern) == fold(*text)) {
            pattern++;
            text++;
        } else if (after_star) {
            pattern = after_star;
            text = retry = next_character(retry);
        } else {
            return false;
        }
    }
    while (*pattern == '*')
        pattern++;
    return !*pattern;
}
