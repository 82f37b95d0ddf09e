/* Following a path such as `order.Lines[2].Price` from a variable. */
#ifndef CORSCOPE_SHARED_VALUES_PLACE_H
#define CORSCOPE_SHARED_VALUES_PLACE_H

#include "shared/values/condition.h"
#include "shared/values/value.h"

/* It may point into itself. */
struct place {
    struct value value;
    enum reach reach;
    uint64_t made_up; /* holds a count or a flag that is no field */
};

/*
 * A step from null, or past a collection's end, leads to null. False if the step makes no sense;
 * an empty `fault` is then told why.
 */
bool place_step(struct place *place, struct path_step step, const struct value_source *source,
                struct buffer *fault);

void scalar_of_primitive(struct value_type type, const uint8_t *at, struct scalar *scalar);

struct place_reading {
    const struct value_source *source;
    struct looker *looker;
    struct scalar *scalar;
    struct scalar_room *room;
};

/* Takes the rest of an operand's steps, and gives the looker's answer. */
void place_look(struct place *place, const struct operand *operand, size_t first_step,
                struct place_reading reading);

#endif
