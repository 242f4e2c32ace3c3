#include "export/export.h"

#include <strings.h>

extern const export_format export_collapsed, export_speedscope, export_pprof, export_chrome,
    export_lcov, export_cobertura;

static const export_format *const formats[] = {
    &export_collapsed, &export_speedscope, &export_pprof,
    &export_chrome,    &export_lcov,       &export_cobertura,
};

const export_format *export_at(size_t index) {
    return index < COUNT_OF(formats) ? formats[index] : NULL;
}

const export_format *export_find(const char *name) {
    const export_format *format;
    for (size_t i = 0; (format = export_at(i)); i++)
        if (strcasecmp(format->name, name) == 0)
            break;
    return format;
}
