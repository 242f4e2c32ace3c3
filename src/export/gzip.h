// Compresses what is written to it, as gzip, onto a stream.
#pragma once

#include <stddef.h>
#include <stdio.h>

typedef struct gzip gzip;

gzip *gzip_begin(FILE *out);
void gzip_write(gzip *g, const void *bytes, size_t size);

// Writes the rest and frees `g`. Errors are left in the stream.
void gzip_end(gzip *g);
