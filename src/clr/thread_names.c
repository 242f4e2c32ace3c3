// A thread's ID points to the runtime's own record of it, and some word of that is a handle to the
// System.Threading.Thread, which points back. Which word differs by version, so it is searched for.
#include "clr/thread_names.h"

#include "clr/com.h"
#include "clr/layout.h"
#include "clr/statics.h"
#include "il/definitions.h"
#include "il/fields.h"
#include "os/stack.h"

#include <string.h>

enum {
    INFO3_GET_STRING_LAYOUT2 = 60,
};

enum {
    WORD = sizeof(uintptr_t),
    SEARCHED_BYTES = 1024,
    LOWEST_ADDRESS = 1 << 16,
    LONGEST_NAME = 256,
};

// 0 if there is none.
static clr_token find_type(const il_tables *tables, const char *space, const char *name) {
    for (uint32_t row = 1; row <= il_tables_count(tables, TABLE_TYPE_DEF); row++) {
        il_type type = il_type_of(tables, IL_TOKEN(TABLE_TYPE_DEF, row));
        if (strcmp(type.name, name) == 0 && strcmp(type.space, space) == 0)
            return IL_TOKEN(TABLE_TYPE_DEF, row);
    }
    return 0;
}

static bool find_class(clr *runtime, clr_module module, const il_tables *tables, clr_token type,
                       clr_class *found) {
    clr_token method = 0;
    return type && il_methods_of(tables, type, &method) > 0 &&
           clr_class_of_method(runtime, module, method, found);
}

static clr_token find_field(const il_tables *tables, clr_token type, const char *name) {
    clr_token field = 0;
    for (uint32_t left = il_fields_of(tables, type, &field); left > 0; left--, field++)
        if (strcmp(il_field_of(tables, field).name, name) == 0)
            return field;
    return 0;
}

bool clr_thread_layout_find(clr *runtime, clr_module module, clr_metadata *metadata,
                            clr_thread_layout *layout) {
    const il_tables *tables = clr_metadata_tables(metadata);
    clr_token string = find_type(tables, "System", "String");
    clr_token thread = find_type(tables, "System.Threading", "Thread");
    *layout = (clr_thread_layout){0};
    if (!find_class(runtime, module, tables, string, &layout->string_class) ||
        !find_class(runtime, module, tables, thread, &layout->thread_class) ||
        COM_CALL(runtime->info, INFO3_GET_STRING_LAYOUT2, &layout->length_offset,
                 &layout->text_offset) < 0)
        return false;
    clr_token name = find_field(tables, thread, "_name");
    clr_token native = find_field(tables, thread, "_DONT_USE_InternalThread");
    layout->name_offset = clr_field_offset(runtime, layout->thread_class, name);
    layout->native_thread_offset = clr_field_offset(runtime, layout->thread_class, native);
    return layout->name_offset && layout->native_thread_offset;
}

// 0 if there is no word to read there.
static uintptr_t word_at(uintptr_t address) {
    uintptr_t word = 0;
    bool plausible = address >= LOWEST_ADDRESS && address % WORD == 0;
    return plausible && os_read_memory(address, &word, WORD) ? word : 0;
}

static clr_object object_behind(const clr_thread_layout *layout, clr_thread thread,
                                uint32_t offset) {
    clr_object object = word_at(word_at(thread + offset));
    bool is_it = clr_class_in_header(word_at(object)) == layout->thread_class &&
                 word_at(object + layout->native_thread_offset) == thread;
    return is_it ? object : 0;
}

static clr_object find_name(clr_thread_layout *layout, clr_thread thread) {
    for (uint32_t offset = WORD; !layout->handle_offset && offset < SEARCHED_BYTES; offset += WORD)
        if (object_behind(layout, thread, offset))
            layout->handle_offset = offset;
    clr_object object =
        layout->handle_offset ? object_behind(layout, thread, layout->handle_offset) : 0;
    clr_object text = object ? word_at(object + layout->name_offset) : 0;
    return clr_class_in_header(word_at(text)) == layout->string_class ? text : 0;
}

bool clr_thread_read_name(clr_thread_layout *layout, clr_thread thread, buffer *name) {
    clr_object text = find_name(layout, thread);
    uint16_t units[LONGEST_NAME];
    uint32_t length = 0;
    if (!text || !os_read_memory(text + layout->length_offset, &length, sizeof length))
        return false;
    length = length < LONGEST_NAME ? length : LONGEST_NAME;
    // A collection updates references before it moves what they refer to.
    if (!length || !os_read_memory(text + layout->text_offset, units, length * sizeof *units) ||
        find_name(layout, thread) != text)
        return false;
    buffer_add_utf16(name, units, length);
    return !name->failed;
}
