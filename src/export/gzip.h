// Compresses what is written to it, as gzip, into a buffer.
#pragma once

#include "base/buffer.h"

typedef struct gzip gzip;

gzip *gzip_begin(buffer *out);
void gzip_write(gzip *g, const void *bytes, size_t size);

// Writes the rest and frees `g`.
void gzip_end(gzip *g);
