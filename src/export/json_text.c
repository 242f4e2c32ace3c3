#include "export/json_text.h"

#include "profile/allocate.h"

#include <jansson.h>

char *json_text(const char *text) {
    json_t *value = json_string(text);
    char *quoted = json_dumps(value, JSON_ENCODE_ANY | JSON_ENSURE_ASCII);
    allocated(quoted);
    json_decref(value);
    return quoted;
}

void json_text_print(FILE *out, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *text = allocate_text_list(format, arguments);
    va_end(arguments);
    char *quoted = json_text(text);
    fputs(quoted, out);
    free(quoted);
    free(text);
}
