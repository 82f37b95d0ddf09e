/* Follows a path such as `order.Lines[2].Price`, starting from a variable. */
#ifndef CORSCOPE_SHARED_VALUES_PLACE_H
#define CORSCOPE_SHARED_VALUES_PLACE_H

#include "shared/values/condition.h"
#include "shared/values/value.h"

/* The value that a path has reached. `value` may point at `computed`, so do not copy the struct. */
struct place {
    struct value value;
    enum reach reach;
    uint64_t computed; /* holds a computed Count or HasValue, which is not a field */
};

/*
 * A step from null, or past a collection's end, gives null. Returns false if the step is invalid,
 * and writes the reason to `fault` if that is still empty.
 */
bool place_step(struct place *place, struct path_step step, const struct value_source *source,
                struct buffer *fault);

void scalar_of_primitive(struct value_type type, const uint8_t *at, struct scalar *scalar);

struct place_reading {
    const struct value_source *source;
    struct operand_resolver *resolver;
    struct scalar *scalar;
    struct scalar_storage *room;
};

/* Follows an operand's path from `first_step` on, and stores the result in `reading.scalar`. */
void place_resolve(struct place *place, const struct operand *operand, size_t first_step,
                   struct place_reading reading);

#endif
