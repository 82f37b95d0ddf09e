/* Finds the awaits in the IL of a state machine, by the numbers that it stores as its state. */
#ifndef CORSCOPE_SHARED_IMAGE_AWAIT_POINTS_H
#define CORSCOPE_SHARED_IMAGE_AWAIT_POINTS_H

#include "shared/image/metadata.h"

/*
 * Visits each await of the machine's MoveNext, in the order of the IL. It needs metadata from
 * metadata_open_image().
 */
typedef void await_visitor(uint32_t state, uint32_t il_offset, void *context);
void await_points_each(const struct metadata *metadata, uint32_t move_next, await_visitor *visit,
                       void *context);

#endif
