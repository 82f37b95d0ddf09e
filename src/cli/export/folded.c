#include "cli/export/exporter.h"
#include "cli/support/memory.h"
#include "cli/support/text.h"

#include <inttypes.h>

/*
 * Writes a line for each method whose figure is "at least zero". The profile has no stack without
 * weight, and a missing line would read as exactly zero.
 */
static void write_zero_bounds(FILE *out, const struct table *table)
{
    for (size_t i = 0; table->type->use == TABLE_HEADLINE && i < arrlenu(table->rows); i++) {
        const struct cell *row = table->rows[i];
        struct buffer name = {0};
        if (!row->is_lower_bound || row->number || !row[table->width - 1].text)
            continue;
        text_escape(&name, row[table->width - 1].text, ";");
        fprintf(out, "%s;[at least] 0\n", buffer_text(&name));
        buffer_free(&name);
    }
}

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
    for (size_t i = 0; view->is_lower_bound && i < arrlenu(view->tables); i++)
        write_zero_bounds(out, view->tables[i]);
    buffer_free(&stack);
    free(stack_size);
}

const struct exporter folded_exporter = {
    "folded", {".folded", ".collapsed"}, .write = write_folded};
