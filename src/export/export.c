#include "export/export.h"

#include <strings.h>

extern const export_format export_collapsed;
extern const export_format export_speedscope __attribute__((weak)),
    export_pprof __attribute__((weak)), export_chrome __attribute__((weak)),
    export_lcov __attribute__((weak)), export_cobertura __attribute__((weak));

static const export_format *const formats[] = {
    &export_collapsed, &export_speedscope, &export_pprof,
    &export_chrome,    &export_lcov,       &export_cobertura,
};

const export_format *export_at(size_t index) {
    for (size_t i = 0; i < COUNT_OF(formats); i++)
        if (formats[i] && !index--)
            return formats[i];
    return NULL;
}

const export_format *export_find(const char *name) {
    const export_format *format;
    for (size_t i = 0; (format = export_at(i)); i++)
        if (strcasecmp(format->name, name) == 0)
            break;
    return format;
}
