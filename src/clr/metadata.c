#include "clr/metadata.h"

#include "clr/com.h"

enum {
    GET_MODULE_METADATA = 21
}; // of ICorProfilerInfo

// Slots of IMetaDataImport2.
enum {
    CLOSE_ENUM = 3,
    GET_TYPE_DEF_PROPS = 12,
    GET_TYPE_REF_PROPS = 14,
    ENUM_METHODS = 18,
    GET_METHOD_PROPS = 30,
    GET_CUSTOM_ATTRIBUTE_BY_NAME = 60,
    GET_NESTED_CLASS_PROPS = 62,
    ENUM_GENERIC_PARAMS = 65,
    GET_GENERIC_PARAM_PROPS = 66,
};

enum {
    NAME_UNITS = 1024
}; // the runtime's own limit on a name

clr_metadata *clr_metadata_open(clr *runtime, clr_module module) {
    static const com_guid import_2 = {
        0xFCE5EFA0, 0x8BBA, 0x4F8E, {0xA0, 0x36, 0x8F, 0x20, 0x22, 0xB0, 0x84, 0x66}};
    clr_metadata *metadata = NULL;
    hresult result = COM_CALL(runtime->info, GET_MODULE_METADATA, module, 0U, &import_2, &metadata);
    return result == COM_OK ? metadata : NULL;
}

void clr_metadata_close(clr_metadata *metadata) {
    com_release(metadata);
}

bool clr_metadata_type(clr_metadata *metadata, clr_token type, buffer *name, clr_token *enclosing) {
    uint16_t units[NAME_UNITS];
    uint32_t length = 0;
    hresult result = COM_FAILED;
    *enclosing = 0;
    if ((type & CLR_TOKEN_KIND) == CLR_TOKEN_TYPE_REF) {
        result = COM_CALL(metadata, GET_TYPE_REF_PROPS, type, enclosing, &units[0],
                          (uint32_t)NAME_UNITS, &length);
        if ((*enclosing & CLR_TOKEN_KIND) != CLR_TOKEN_TYPE_REF)
            *enclosing = 0;
    } else if ((type & CLR_TOKEN_KIND) == CLR_TOKEN_TYPE_DEF) {
        enum {
            VISIBILITY = 7,
            FIRST_NESTED_VISIBILITY = 2,
        };
        uint32_t flags = 0;
        clr_token base = 0;
        result = COM_CALL(metadata, GET_TYPE_DEF_PROPS, type, &units[0], (uint32_t)NAME_UNITS,
                          &length, &flags, &base);
        if ((flags & VISIBILITY) >= FIRST_NESTED_VISIBILITY &&
            COM_CALL(metadata, GET_NESTED_CLASS_PROPS, type, enclosing) < 0)
            *enclosing = 0;
    }
    if (result >= 0)
        buffer_add_utf16(name, units, NAME_UNITS);
    return result >= 0;
}

bool clr_metadata_method(clr_metadata *metadata, clr_token method, buffer *name,
                         clr_method_info *info) {
    uint16_t units[NAME_UNITS];
    uint32_t length = 0;
    uint32_t address = 0;
    uint32_t implementation = 0;
    if (COM_CALL(metadata, GET_METHOD_PROPS, method, &info->owner, &units[0], (uint32_t)NAME_UNITS,
                 &length, &info->attributes, &info->signature.bytes, &info->signature.size,
                 &address, &implementation) < 0)
        return false;
    buffer_add_utf16(name, units, NAME_UNITS);
    return true;
}

// Both enumerations have the same parameters.
static size_t enumerate(clr_metadata *metadata, int slot, clr_token owner, clr_token *tokens,
                        size_t max) {
    void *position = NULL;
    uint32_t count = 0;
    if (COM_CALL(metadata, slot, &position, owner, tokens, (uint32_t)max, &count) < 0)
        count = 0;
    if (position)
        COM_CALL_RETURNING(void, metadata, CLOSE_ENUM, position);
    return count;
}

size_t clr_metadata_methods(clr_metadata *metadata, clr_token type, clr_token *methods,
                            size_t max) {
    return enumerate(metadata, ENUM_METHODS, type, methods, max);
}

bool clr_metadata_generic_parameter(clr_metadata *metadata, clr_token owner, uint32_t index,
                                    buffer *name) {
    clr_token parameters[CLR_MAX_TYPE_ARGUMENTS];
    uint16_t units[NAME_UNITS];
    uint32_t length = 0;
    if (index >=
            enumerate(metadata, ENUM_GENERIC_PARAMS, owner, parameters, CLR_MAX_TYPE_ARGUMENTS) ||
        COM_CALL(metadata, GET_GENERIC_PARAM_PROPS, parameters[index], NULL, NULL, NULL, NULL,
                 &units[0], (uint32_t)NAME_UNITS, &length) < 0)
        return false;
    buffer_add_utf16(name, units, NAME_UNITS);
    return true;
}

bool clr_metadata_attribute(clr_metadata *metadata, clr_token owner, const char *type,
                            clr_blob *arguments) {
    uint16_t units[NAME_UNITS];
    com_widen(type, units, NAME_UNITS);
    return COM_CALL(metadata, GET_CUSTOM_ATTRIBUTE_BY_NAME, owner, &units[0], &arguments->bytes,
                    &arguments->size) == COM_OK;
}
