// Strings for the exports that stream JSON, whose documents are too large to build in memory.
#pragma once

#include <stdio.h>

// Each quotes and escapes text, which must be UTF-8. The first is for the caller to free.
char *json_text(const char *text);
void json_text_print(FILE *out, const char *format, ...) __attribute__((format(printf, 2, 3)));
