/* DEFLATE, RFC 1951. It is written out here because the agent may link nothing but libc. */
#ifndef CORSCOPE_SHARED_IMAGE_INFLATE_H
#define CORSCOPE_SHARED_IMAGE_INFLATE_H

#include "shared/base/cursor.h"

/* False unless the stream is sound and has exactly that many bytes. */
bool inflate_exactly(struct span input, uint8_t *out, size_t size);

#endif
