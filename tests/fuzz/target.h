// What a fuzz target provides, and what the targets share. The sanitizers are their main checks.
#pragma once

#include "il/cursor.h"

#include <assert.h>

typedef struct {
    const char *name;

    // Returns whether the parser accepted the input.
    bool (*run)(il_bytes input);

    // Optional: calls fuzz_add_seed with each input that a real file holds. Without it, the file is
    // one.
    void (*extract)(il_bytes file);

    // Optional: changes an input in place and returns its new size, or 0 to leave it to libFuzzer.
    size_t (*mutate)(uint8_t *data, size_t size, size_t room, uint64_t seed);
} fuzz_target;

// libFuzzer's own mutation.
size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t room);

// A `mutate` for a row of records.
size_t fuzz_mutate_record(uint8_t *data, size_t size, size_t room, uint64_t seed);

void fuzz_add_seed(il_bytes seed);

// A whole file, which is never freed.
il_bytes fuzz_read_file(const char *path);

// The path of a file that holds these bytes until the next call.
const char *fuzz_as_file(il_bytes contents);

// Reads every byte, so that the sanitizer sees any that is not there.
void fuzz_touch(il_bytes bytes);
void fuzz_touch_text(const char *text);
