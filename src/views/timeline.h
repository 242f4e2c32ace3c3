// What the views of `--mode timeline` have in common.
#pragma once

#include "views/view.h"

// Fails, saying how to record `what`, unless the profile is a timeline or, with `wall_will_do`, of
// that mode.
bool timeline_required(const profile *p, const char *what, bool wall_will_do, failure *why);

// Each adds one cell, which is blank for an id of 0.
void timeline_method_cell(table *t, const profile *p, uint32_t method);
void timeline_stack_cell(table *t, const profile *p, uint32_t stack); // a list, the root first
