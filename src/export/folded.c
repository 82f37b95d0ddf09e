#include "export/exporter.h"
#include "support/memory.h"
#include "support/text.h"

#include <inttypes.h>

static void write_folded(FILE *out, const struct view *view, const struct export_options *options)
{
    (void)options;
    const struct profile *profile = &view->profile;
    struct buffer stack = {0};
    size_t *stack_size = xcalloc(arrlenu(profile->nodes), sizeof(size_t));
    for (uint32_t i = 1; i < arrlenu(profile->nodes); i++) {
        const struct profile_node *node = &profile->nodes[i];
        buffer_truncate(&stack, stack_size[node->parent]);
        if (node->parent != PROFILE_ROOT)
            buffer_add_byte(&stack, ';');
        text_escape(&stack, profile_frame_of(profile, i)->label, ";");
        stack_size[i] = stack.size;
        if (node->self)
            fprintf(out, "%s %" PRIu64 "\n", buffer_text(&stack), node->self);
    }
    buffer_free(&stack);
    free(stack_size);
}

const struct exporter folded_exporter = {
    "folded", {".folded", ".collapsed"}, .write = write_folded};
