#include "export/gzip.h"

#include "profile/allocate.h"

#define ZLIB_CONST
#include <zlib.h>

enum {
    GZIP_WRAPPER = 16, // added to the window's bits
    MEMORY_LEVEL = 8,
};

struct gzip {
    z_stream zlib;
    buffer *out;
    Bytef packed[1 << 16];
};

gzip *gzip_begin(buffer *out) {
    gzip *g = allocate(1, sizeof *g);
    g->out = out;
    allocated(deflateInit2(&g->zlib, Z_BEST_SPEED, Z_DEFLATED, MAX_WBITS + GZIP_WRAPPER,
                           MEMORY_LEVEL, Z_DEFAULT_STRATEGY) == Z_OK);
    return g;
}

static void drain(gzip *g, int flush) {
    do {
        g->zlib.next_out = g->packed;
        g->zlib.avail_out = sizeof g->packed;
        deflate(&g->zlib, flush);
        buffer_add(g->out, g->packed, sizeof g->packed - g->zlib.avail_out);
    } while (!g->zlib.avail_out);
}

void gzip_write(gzip *g, const void *bytes, size_t size) {
    g->zlib.next_in = bytes;
    g->zlib.avail_in = (uInt)size;
    drain(g, Z_NO_FLUSH);
}

void gzip_end(gzip *g) {
    drain(g, Z_FINISH);
    allocated(!g->out->failed);
    deflateEnd(&g->zlib);
    free(g);
}
