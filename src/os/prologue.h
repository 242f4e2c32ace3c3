// Reads the prologue of a compiled managed method.
#pragma once

#include <stddef.h>
#include <stdint.h>

// Where the body at `start` saves `this`, from its frame pointer; 0 if its prologue does not. A
// method that uses `this` in a catch block keeps it there, and the collector updates it.
// Between os_stack_open and os_stack_close.
int32_t os_prologue_this_offset(uintptr_t start, size_t size);
