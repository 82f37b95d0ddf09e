#include "agent/async/resumptions.h"

void resumptions_find_for_sure(struct walked_stack stack, struct resumptions *out)
{
    resumptions_find(&(struct heap_reader){0}, stack, out);
    if (out->met_unknown_roles && frame_roles_learn(stack.frames, stack.depth))
        resumptions_find(&(struct heap_reader){0}, stack, out);
}
