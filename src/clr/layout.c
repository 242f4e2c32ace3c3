#include "clr/layout.h"

#include "base/vector.h"
#include "clr/com.h"
#include "clr/heap.h"
#include "os/stack.h"

#include <string.h>

enum {
    METADATA_GET_TYPE_DEF_PROPS = 12,
    METADATA_FIND_FIELD = 28,
};

// A MethodTable points to its EEClass or, with a tag, to the instantiation whose EEClass it shares.
// The EEClass points back, in one of its first words. The runtime checks itself the same way.
enum {
    PARENT_OFFSET = 16,
    CLASS_OR_CANONICAL_OFFSET = PARENT_OFFSET + 3 * sizeof(uintptr_t),
    TAG_BITS = 3,
    BACK_POINTER_WORDS = 4,
};

static bool points_back(uintptr_t word) {
    uintptr_t link = 0, head[BACK_POINTER_WORDS];
    if (word % sizeof word || !os_read_memory(word + CLASS_OR_CANONICAL_OFFSET, &link, sizeof link))
        return false;
    if (link & TAG_BITS) {
        word = link & ~(uintptr_t)TAG_BITS;
        if (!os_read_memory(word + CLASS_OR_CANONICAL_OFFSET, &link, sizeof link))
            return false;
    }
    if (link % sizeof link || !os_read_memory(link, head, sizeof head))
        return false;
    for (size_t i = 0; i < COUNT_OF(head); i++)
        if (head[i] == word)
            return true;
    return false;
}

// An object can pass once by chance, as one does that holds a delegate to itself.
bool clr_is_class(uintptr_t word) {
    uintptr_t parent = 0;
    return points_back(word) && os_read_memory(word + PARENT_OFFSET, &parent, sizeof parent) &&
           (!parent || points_back(parent));
}

clr_token clr_metadata_find_field(clr_metadata *metadata, clr_token type, const char *name) {
    uint16_t wide[64] = {0};
    for (size_t i = 0; name[i] && i + 1 < COUNT_OF(wide); i++)
        wide[i] = (uint8_t)name[i];
    clr_token field = 0;
    hresult result = IMPORT_CALL(metadata, METADATA_FIND_FIELD, type, &wide[0], NULL, 0U, &field);
    return result == COM_OK ? field : 0;
}

bool clr_metadata_is_struct(clr_metadata *metadata, clr_token type) {
    clr_token base = 0, enclosing = 0;
    uint32_t length = 0, attributes = 0;
    if (IMPORT_CALL(metadata, METADATA_GET_TYPE_DEF_PROPS, type, NULL, 0U, &length, &attributes,
                    &base) < 0)
        return false;
    clr_token kind = base & CLR_TOKEN_KIND;
    if (base == kind || (kind != CLR_TOKEN_TYPE_REF && kind != CLR_TOKEN_TYPE_DEF))
        return false;
    buffer name = {0};
    bool is_struct = clr_metadata_type(metadata, base, &name, &enclosing) &&
                     strcmp(buffer_text(&name), "System.ValueType") == 0;
    buffer_free(&name);
    return is_struct;
}

uint32_t clr_field_offset(clr *runtime, clr_class type, clr_token field) {
    clr_layout layout;
    uint32_t offset = 0;
    if (!clr_class_layout(runtime, type, &layout))
        return 0;
    for (uint32_t i = 0; i < layout.count; i++)
        if (layout.fields[i].field == field)
            offset = layout.fields[i].offset;
    free(layout.fields);
    return offset;
}
