// Reads the prologue of a compiled managed method.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// Distances in words below the frame pointer; negative above it.
typedef struct {
    // A method that uses `this` in a catch block keeps it here, where the collector updates it.
    int32_t self;
    // The frame pointer of a body that replaces this one on the stack, and goes on using its frame.
    uint32_t replacement;
} os_frame_places;

// False if the body at `start` does not save `this`. Between os_stack_open and os_stack_close.
bool os_prologue_places(uintptr_t start, size_t size, os_frame_places *places);
