#include "page/tables.h"

#include "profile/allocate.h"
#include "recording/writer.h"

#include <assert.h>
#include <string.h>

page_table page_table_begin(const char *name, const char *columns) {
    page_table t = {.name = name};
    for (const char *colon; (colon = strchr(columns, ':')); columns = colon + 2) {
        columns += strspn(columns, " ");
        vector_add(&t.columns, (page_column){.name = columns, .encoding = (page_encoding)colon[1]});
    }
    return t;
}

static page_column *next_column(page_table *t) {
    page_column *column = &t->columns.items[t->next_column];
    if (++t->next_column == t->columns.count) {
        t->next_column = 0;
        t->rows++;
    }
    return column;
}

void page_number(page_table *t, uint64_t number) {
    page_column *column = next_column(t);
    assert(column->encoding != PAGE_TEXT);
    if (column->encoding == PAGE_DELTA)
        record_add_signed(&column->cells, (int64_t)(number - column->last));
    else
        record_add_number(&column->cells, number);
    column->last = number;
}

void page_number_array(page_table *t, const uint64_t *numbers, size_t count) {
    for (size_t i = 0; i < count; i++)
        page_number(t, numbers[i]);
}

void page_text(page_table *t, const char *text) {
    page_column *column = next_column(t);
    assert(column->encoding == PAGE_TEXT);
    buffer_add(&column->cells, text, strlen(text) + 1);
}

void page_table_end(page_table *t, buffer *data) {
    assert(t->next_column == 0);
    for (size_t i = 0; i < t->columns.count; i++) {
        page_column *column = &t->columns.items[i];
        allocated(!column->cells.failed);
        record_add_text(data, t->name);
        record_add_bytes(data, column->name, strcspn(column->name, ":"));
        record_add_number(data, column->encoding);
        record_add_number(data, t->rows);
        record_add_bytes(data, buffer_text(&column->cells), column->cells.size);
        buffer_free(&column->cells);
    }
    vector_free(&t->columns);
}
