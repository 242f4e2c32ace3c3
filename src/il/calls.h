// Questions about the calls in a method body.
#pragma once

#include "il/body.h"

#define IL_NO_OFFSET UINT32_MAX

// How many instructions call a method or a constructor.
uint32_t il_count_calls(const il_body *body);

// Whether the statement that begins at `offset` holds a call. It is taken to end at its first store
// or branch, so a call after a conditional expression is missed.
bool il_statement_calls(const il_body *body, uint32_t offset);

// How many instructions can make an object. `only` is the offset of a sole one, or IL_NO_OFFSET.
uint32_t il_count_allocations(const il_body *body, uint32_t *only);

// The offset of the call of the method with this token, or IL_NO_OFFSET unless there is just one.
uint32_t il_only_call(const il_body *body, uint32_t token);
