// Source with each line's hits and time in the margin.
#pragma once

#include "profile/lines.h"

#include <stdio.h>

// Prints the files of `lines`, which are by file and line, the costliest file first. Each line has
// a few others around it, or with `whole_files` all. Shares are of `total_ns`.
void annotated_print(FILE *out, const profile *p, const source_line *lines, size_t count,
                     uint64_t total_ns, bool whole_files);
