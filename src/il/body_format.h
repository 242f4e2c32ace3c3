// The flags and sizes of a method's header and sections, shared by its reader and its writer.
#pragma once

enum {
    HEADER_FORMAT = 0x03,
    HEADER_TINY = 0x02,
    HEADER_FAT = 0x03,
    HEADER_MORE_SECTIONS = 0x08,
    HEADER_INIT_LOCALS = 0x10,
    HEADER_FAT_SIZE = 12,
    TINY_MAX_CODE = 63,
    TINY_MAX_STACK = 8,

    SECTION_KIND = 0x3f,
    SECTION_CLAUSES = 0x01,
    SECTION_FAT = 0x40,
    SECTION_MORE = 0x80,
    SECTION_HEADER_SIZE = 4,
    SECTION_SMALL_MAX = 0xff,
    SECTION_FAT_MAX = 0xffffff,
    CLAUSE_SMALL_SIZE = 12,
    CLAUSE_FAT_SIZE = 24,
};
