/* Decompresses DEFLATE (RFC 1951). We have our own because the agent may link nothing but libc. */
#ifndef CORSCOPE_SHARED_IMAGE_INFLATE_H
#define CORSCOPE_SHARED_IMAGE_INFLATE_H

#include "shared/base/cursor.h"

/* Returns false unless the stream is valid and inflates to exactly `size` bytes. */
bool inflate_exactly(struct span input, uint8_t *out, size_t size);

#endif
