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
    FILE *out;
    Bytef packed[1 << 16];
};

gzip *gzip_begin(FILE *out) {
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
        fwrite(g->packed, 1, sizeof g->packed - g->zlib.avail_out, g->out);
    } while (!g->zlib.avail_out);
}

void gzip_write(gzip *g, const void *bytes, size_t size) {
    g->zlib.next_in = bytes;
    g->zlib.avail_in = (uInt)size;
    drain(g, Z_NO_FLUSH);
}

void gzip_end(gzip *g) {
    drain(g, Z_FINISH);
    deflateEnd(&g->zlib);
    free(g);
}
