/* Serialises values from the application's memory, in the format of encoding.h. */
#ifndef CORSCOPE_SHARED_VALUES_ENCODER_H
#define CORSCOPE_SHARED_VALUES_ENCODER_H

#include "shared/values/encoding.h"
#include "shared/values/value.h"

/* Once the output reaches this size, the encoder leaves out further members and characters. */
enum { MAX_ENCODED_SIZE = 64 << 10 };

struct value_limits {
    uint64_t depth;
    uint64_t max_string;
    uint64_t max_items;
};

/* The caller sets the first three fields. */
struct encoder {
    struct value_limits limits;
    const struct value_source *source;
    struct buffer *out;
    bool cut;
    size_t limit;
    uint32_t steps_left;  /* for one variable's walks through collections */
    uint64_t steps_taken; /* a step costs about as much time as a byte of output */
};

/* `reach` is the result of locating the value. Unless it is REACHED, `value` is ignored. */
void encode_value(struct encoder *encoder, struct value value, enum reach reach);
void encode_unknown(struct encoder *encoder, const char *why);

/* Writes a block with the exception's type, and then its message as a value. */
void encode_exception(struct encoder *encoder, struct value exception);

#endif
