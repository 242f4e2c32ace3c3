// Encodes records, and packs them into the chunks of a recording. It does no I/O and takes no lock.
//
//     size_t record = record_begin(records, RECORD_FILE);
//     record_add_number(records, id);
//     record_add_text(records, path);
//     record_end(records, record);
#pragma once

#include "base/buffer.h"
#include "recording/format.h"

size_t record_begin(buffer *records, unsigned type);
void record_add_number(buffer *records, uint64_t number);
void record_add_signed(buffer *records, int64_t number);
void record_add_bytes(buffer *records, const void *bytes, size_t size);
void record_add_text(buffer *records, const char *text);
void record_end(buffer *records, size_t begun);

// Writes a whole record of unsigned numbers.
#define record_numbers(records, type, ...)                                                         \
    record_number_array(records, type, (const uint64_t[]){__VA_ARGS__},                            \
                        sizeof((const uint64_t[]){__VA_ARGS__}) / sizeof(uint64_t))
void record_number_array(buffer *records, unsigned type, const uint64_t *numbers, size_t count);

void recording_encode_header(uint8_t header[RECORDING_HEADER_SIZE], uint64_t token);

// The chunks of one process, in order. Zero it and set `id` to a number that no other stream of
// the file has.
typedef struct {
    uint64_t id;
    uint64_t next_chunk;
    void *compressor;
} recording_stream;

// Appends to `out` the stream's next chunk, holding whole records. False when out of memory.
bool recording_pack(recording_stream *stream, const buffer *records, buffer *out);

void recording_stream_free(recording_stream *stream);
