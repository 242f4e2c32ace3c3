// A library's own names for its functions are its exports.
#include "base/vector.h"
#include "os/windows/unwind.h"

enum {
    MAX_EXPORTS = 1 << 16,
    LONGEST_NAME = 512,
};

// Offsets in the image.
typedef struct {
    uint32_t start;
    uint32_t name;
} symbol;

struct os_symbols {
    const os_image *image;
    VECTOR(symbol) all;
};

// Of several names for one function, the first in the alphabet comes last: NtClose, not ZwClose.
static int compare(const void *left, const void *right) {
    const symbol *a = left;
    const symbol *b = right;
    if (a->start != b->start)
        return a->start < b->start ? -1 : 1;
    return (a->name < b->name) - (a->name > b->name);
}

// The library may be unloaded at any time.
static bool read_export(uintptr_t base, const IMAGE_EXPORT_DIRECTORY *exports, size_t index,
                        symbol *found) {
    uint16_t ordinal = 0;
    return os_read_memory(base + exports->AddressOfNames + index * sizeof found->name, &found->name,
                          sizeof found->name) &&
           os_read_memory(base + exports->AddressOfNameOrdinals + index * sizeof ordinal, &ordinal,
                          sizeof ordinal) &&
           os_read_memory(base + exports->AddressOfFunctions + ordinal * sizeof found->start,
                          &found->start, sizeof found->start);
}

os_symbols *os_symbols_load(const os_image *image) {
    IMAGE_NT_HEADERS headers;
    IMAGE_EXPORT_DIRECTORY exports;
    if (!image_headers(image->bias, &headers))
        return NULL;
    DWORD at = headers.OptionalHeader.DataDirectory[IMAGE_DIRECTORY_ENTRY_EXPORT].VirtualAddress;
    if (!at || !os_read_memory(image->bias + at, &exports, sizeof exports))
        return NULL;
    os_symbols *symbols = calloc(1, sizeof *symbols);
    if (!symbols)
        return NULL;
    symbols->image = image;
    symbol found;
    for (size_t i = 0; i < exports.NumberOfNames && i < MAX_EXPORTS; i++)
        if (!read_export(image->bias, &exports, i, &found) || !vector_push(&symbols->all, found))
            break;
    if (symbols->all.count)
        qsort(symbols->all.items, symbols->all.count, sizeof found, compare);
    return symbols;
}

void os_symbols_free(os_symbols *symbols) {
    if (symbols)
        vector_free(&symbols->all);
    free(symbols);
}

bool os_symbols_name(const os_symbols *symbols, uintptr_t address, buffer *name) {
    if (!symbols)
        return false;
    uintptr_t base = symbols->image->bias;
    const symbol *after = symbols->all.items;
    for (size_t count = symbols->all.count; count;) {
        bool is_before = base + after[count / 2].start <= address;
        after += is_before ? count / 2 + 1 : 0;
        count = is_before ? (count - 1) / 2 : count / 2;
    }
    if (after == symbols->all.items || !is_in_function(base + after[-1].start, address))
        return false;
    char letter = 0;
    size_t size = 0;
    while (size < LONGEST_NAME && os_read_memory(base + after[-1].name + size++, &letter, 1) &&
           letter)
        buffer_add(name, &letter, 1);
    return size > 1;
}
