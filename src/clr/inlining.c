#include "clr/inlining.h"

#include "os/stack.h"

#include <string.h>

// The versions whose layout is the one below. The next moves the data within its block.
enum {
    FIRST_KNOWN_VERSION = 8,
    LAST_KNOWN_VERSION = 10,
};

// The word before a JIT-compiled body points to this.
typedef struct {
    uintptr_t debug_info;
    uintptr_t exception_info;
    uintptr_t gc_info;
    clr_function function;
} code_header;

enum {
    // Debug info begins with a byte of flags. With this one alone, a size and the data follow.
    // The other marks a body that waits for on-stack replacement, and that has inlined nothing.
    HAS_INLINING = 2,
    SIZE_LIMIT = 1 << 20,
    PROLOG_OFFSET = -2, // where the running IL offsets start
};

// Headers and functions both lie in the runtime's own heaps, which are far closer than this.
#define HEAPS_SPAN (UINT64_C(1) << 40)

// Numbers in half-bytes, the low half first.
typedef struct {
    const uint8_t *bytes;
    size_t next;
    size_t end;
    bool failed;
} nibbles;

static uint32_t read_nibble(nibbles *in) {
    if (in->next == in->end) {
        in->failed = true;
        return 0;
    }
    size_t at = in->next++;
    return (in->bytes[at / 2] >> (at % 2 * 4)) & 15;
}

// Three bits at a time, the highest first; the fourth bit says that more follow.
static uint32_t read_unsigned(nibbles *in) {
    uint32_t value = 0;
    uint32_t nibble = 0;
    do {
        nibble = read_nibble(in);
        value = value << 3 | (nibble & 7);
    } while (nibble & 8);
    return value;
}

// A difference from the previous value, with its sign in the lowest bit.
static uint32_t read_next(nibbles *in, uint32_t previous) {
    uint32_t value = read_unsigned(in);
    return value & 1 ? previous - (value >> 1) : previous + (value >> 1);
}

static clr_function read_function(nibbles *in) {
    clr_function function = 0;
    for (unsigned shift = 0; shift < 8 * sizeof function; shift += 4)
        function |= (clr_function)read_nibble(in) << shift;
    return function;
}

typedef struct {
    uint32_t child;
    uint32_t sibling;
} links;

// Each method names its first child and its next sibling, or 0. None may have two parents.
static bool find_parents(clr_inlining *out, const links *tree) {
    size_t count = out->methods.count;
    for (uint32_t parent = 0; parent < count; parent++) {
        for (uint32_t i = tree[parent].child; i != 0; i = tree[i].sibling) {
            if (i <= parent || i >= count || !out->methods.items[i].is_orphan)
                return false;
            out->methods.items[i].parent = parent;
            out->methods.items[i].is_orphan = false;
        }
    }
    return true;
}

static bool read_methods(nibbles *in, uint32_t count, clr_inlining *out) {
    links *tree = calloc(count, sizeof *tree);
    bool read = tree && vector_reserve(&out->methods, count);
    links last = {0};
    uint32_t call = (uint32_t)PROLOG_OFFSET;
    for (uint32_t i = 0; read && i < count; i++) {
        clr_function function = read_function(in);
        call = read_next(in, call); // .NET 10 stores uninitialized memory there
        out->methods.items[out->methods.count++] = (clr_inlined){function, 0, i > 0, call};
        last.child = read_next(in, last.child);
        last.sibling = read_next(in, last.sibling);
        tree[i] = last;
    }
    read = read && find_parents(out, tree);
    free(tree);
    return read;
}

static bool read_ranges(nibbles *in, uint32_t count, clr_inlining *out) {
    clr_inlined_range last = {.il_offset = (uint32_t)PROLOG_OFFSET};
    for (uint32_t i = 0; i < count; i++) {
        last.native_offset += read_unsigned(in);
        last.method = read_next(in, last.method);
        last.il_offset = read_next(in, last.il_offset);
        (void)read_unsigned(in); // what kind of boundary it is
        if (last.method >= out->methods.count || !vector_push(&out->ranges, last))
            return false;
    }
    return true;
}

bool clr_inlining_decode(const uint8_t *bytes, size_t size, clr_function function,
                         clr_inlining *out) {
    nibbles in = {.bytes = bytes, .end = 2 * size};
    uint32_t methods = read_unsigned(&in);
    uint32_t ranges = read_unsigned(&in);
    *out = (clr_inlining){0};
    if (methods > 0 && methods <= size && ranges <= size && read_methods(&in, methods, out) &&
        read_ranges(&in, ranges, out) && !in.failed && in.end - in.next < 2 &&
        out->methods.items[0].function == function)
        return true;
    clr_inlining_free(out);
    return false;
}

// Before precompiled code lie other bytes. They would lead to no such header, but most would first
// cost a fault, which a crash reporter in the process would see too.
static bool could_be_header(uintptr_t address, clr_function function) {
    uint64_t distance = address > function ? address - function : function - address;
    return address % sizeof address == 0 && distance < HEAPS_SPAN;
}

static bool find_data(const clr_code *code, uintptr_t *data, uint32_t *size) {
    uintptr_t address = 0;
    code_header header;
    uint8_t start[1 + sizeof *size];
    if (!os_read_memory(code->start - sizeof address, &address, sizeof address) ||
        !could_be_header(address, code->function) ||
        !os_read_memory(address, &header, sizeof header) || header.function != code->function ||
        !header.debug_info || !os_read_memory(header.debug_info, start, sizeof start) ||
        start[0] != HAS_INLINING)
        return false;
    memcpy(size, start + 1, sizeof *size);
    *data = header.debug_info + sizeof start;
    return *size > 0 && *size <= SIZE_LIMIT;
}

bool clr_inlining_read(clr *runtime, const clr_code *code, clr_inlining *out) {
    const clr_version *version = clr_version_of(runtime);
    uintptr_t data = 0;
    uint32_t size = 0;
    *out = (clr_inlining){0};
    if (version->is_framework || version->major < FIRST_KNOWN_VERSION ||
        version->major > LAST_KNOWN_VERSION || !code->start || !find_data(code, &data, &size))
        return false;
    uint8_t *bytes = malloc(size);
    bool read = bytes && os_read_memory(data, bytes, size) &&
                clr_inlining_decode(bytes, size, code->function, out);
    free(bytes);
    return read;
}

void clr_inlining_free(clr_inlining *inlining) {
    vector_free(&inlining->methods);
    vector_free(&inlining->ranges);
}
