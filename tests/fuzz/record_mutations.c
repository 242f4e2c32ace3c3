// Changes one record and keeps its size true. A change to plain bytes nearly always breaks the
// framing, and then all that follows it goes unread.
#include "target.h"

#include "recording/reader.h"
#include "recording/writer.h"

#include <stdlib.h>
#include <string.h>

enum {
    TYPES = 128,
    MOST_GROWTH = 32,
    LEADING_FIELDS = 12,
};

static uint32_t roll(uint64_t *seed, uint32_t sides) {
    *seed = *seed * 6364136223846793005U + 1442695040888963407U;
    return (uint32_t)(*seed >> 33) % sides;
}

// Each type that is present is as likely as any other. NULL if there is no record.
static const uint8_t *choose_record(record_fields records, uint64_t *seed) {
    const uint8_t *of_type[TYPES] = {0};
    uint32_t counts[TYPES] = {0};
    record_fields fields;
    unsigned type;
    for (const uint8_t *at = records.at; record_next(&records, &type, &fields); at = records.at)
        if (roll(seed, ++counts[type % TYPES]) == 0)
            of_type[type % TYPES] = at;
    const uint8_t *chosen = NULL;
    for (uint32_t i = 0, present = 0; i < TYPES; i++)
        if (of_type[i] && roll(seed, ++present) == 0)
            chosen = of_type[i];
    return chosen;
}

// One field becomes a small number, or one next to a power of two.
static void add_with_other_number(buffer *out, record_fields fields, uint64_t *seed) {
    const uint8_t *start = fields.at;
    size_t size = (size_t)(fields.end - start);
    for (uint32_t i = roll(seed, size < LEADING_FIELDS ? size + 1 : LEADING_FIELDS); i > 0; i--)
        record_number(&fields);
    buffer_add(out, start, (size_t)(fields.at - start));
    record_number(&fields);
    uint64_t base = roll(seed, 2) ? UINT64_C(1) << roll(seed, 64) : 1;
    record_add_number(out, base + roll(seed, 4) - 2);
    buffer_add(out, fields.at, (size_t)(fields.end - fields.at));
}

static void add_with_other_bytes(buffer *out, record_fields fields) {
    size_t size = (size_t)(fields.end - fields.at);
    uint8_t *bytes = memcpy(malloc(size + MOST_GROWTH), fields.at, size);
    buffer_add(out, bytes, LLVMFuzzerMutate(bytes, size, size + MOST_GROWTH));
    free(bytes);
}

size_t fuzz_mutate_record(uint8_t *data, size_t size, size_t room, uint64_t seed) {
    record_fields rest = {.at = data, .end = data + size};
    const uint8_t *chosen = rest.at = choose_record(rest, &seed);
    record_fields fields;
    unsigned type;
    if (!chosen || !record_next(&rest, &type, &fields))
        return 0;
    buffer out = {0};
    bool keeps_original = roll(&seed, 4) == 0;
    buffer_add(&out, data, (size_t)((keeps_original ? rest.at : chosen) - data));
    size_t record = record_begin(&out, type);
    if (roll(&seed, 3))
        add_with_other_number(&out, fields, &seed);
    else
        add_with_other_bytes(&out, fields);
    record_end(&out, record);
    buffer_add(&out, rest.at, (size_t)(rest.end - rest.at));
    size = out.size <= room ? out.size : 0;
    memcpy(data, out.data, size);
    buffer_free(&out);
    return size;
}
