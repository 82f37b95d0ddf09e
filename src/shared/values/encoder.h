/* Copies values out of the application's memory, in the form of encoding.h. */
#ifndef CORSCOPE_SHARED_VALUES_ENCODER_H
#define CORSCOPE_SHARED_VALUES_ENCODER_H

#include "shared/values/encoding.h"
#include "shared/values/value.h"

/* Once the output is this long, values add little more to it. */
enum { MAX_ENCODED_SIZE = 64 << 10 };

struct value_limits {
    uint64_t depth;
    uint64_t max_string;
    uint64_t max_items;
};

/* Set the first three. */
struct encoder {
    struct value_limits limits;
    const struct value_source *source;
    struct buffer *out;
    bool cut;
    size_t limit;
    uint32_t steps_left;  /* for one variable's walks through collections */
    uint64_t steps_taken; /* each costs about as much time as a byte of output does */
};

/* `reach` is how finding the value went. */
void encode_value(struct encoder *encoder, struct value value, enum reach reach);
void encode_unknown(struct encoder *encoder, const char *why);

/* A block with its type, and then its message as a value. */
void encode_exception(struct encoder *encoder, struct value exception);

#endif
