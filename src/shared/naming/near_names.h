/* Finds the names closest to one that matched nothing, for a "Did you mean" message. */
#ifndef CORSCOPE_SHARED_NAMING_NEAR_NAMES_H
#define CORSCOPE_SHARED_NAMING_NEAR_NAMES_H

#include "shared/base/buffer.h"

enum { NEAR_NAMES = 3 };

/* Set `wanted`, and leave the rest zero. */
struct near_names {
    const char *wanted;
    struct near_name {
        unsigned distance;
        struct buffer name;
    } best[NEAR_NAMES];
};

void near_names_offer(struct near_names *near, const char *name);

/* Appends " Did you mean ...?" if any name was close enough. */
void near_names_suggest(const struct near_names *near, struct buffer *out);
void near_names_free(struct near_names *near);

#endif
