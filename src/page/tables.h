// The data of a page: named tables, stored by column. web/data/tables.js reads them.
//
//     page_table t = page_table_begin("threads", "id:n name:t");
//     page_number(&t, 7);
//     page_text(&t, "worker");
//     page_table_end(&t, data);
//
// The data is a run of columns, each written with the fields of recording/writer.h: the table's
// name, its own name, its encoding, the number of rows, and the cells as bytes. Cells of one column
// are alike, so they compress well, and the browser fills a typed array from them in one loop.
#pragma once

#include "base/buffer.h"
#include "base/vector.h"

typedef enum {
    PAGE_ID = 'i',     // below 2^32
    PAGE_NUMBER = 'n', // exact below 2^53
    PAGE_DELTA = 'd',  // the same, stored as the signed step from the row before
    PAGE_TEXT = 't',   // each ended by a NUL
} page_encoding;

typedef struct {
    const char *name; // up to the colon
    page_encoding encoding;
    buffer cells;
    uint64_t last;
} page_column;

typedef struct {
    const char *name;
    VECTOR(page_column) columns;
    size_t next_column;
    size_t rows;
} page_table;

// `columns` lists each as its name, a colon and the letter of its encoding, with spaces between.
page_table page_table_begin(const char *name, const char *columns);

// Each fills the next cell, going along the row and then on to the next.
void page_number(page_table *t, uint64_t number);
void page_text(page_table *t, const char *text);

#define page_numbers(t, ...)                                                                       \
    page_number_array(t, (const uint64_t[]){__VA_ARGS__},                                          \
                      sizeof((const uint64_t[]){__VA_ARGS__}) / sizeof(uint64_t))
void page_number_array(page_table *t, const uint64_t *numbers, size_t count);

// Appends the table to `data` and frees its cells.
void page_table_end(page_table *t, buffer *data);
