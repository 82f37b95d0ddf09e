/* One sampled profile, as https://www.speedscope.app/file-format-schema.json has it. */
#include "cli/export/exporter.h"
#include "cli/export/json_stream.h"
#include "cli/support/memory.h"

#include <inttypes.h>

static void write_speedscope(FILE *out, const struct view *view,
                             const struct export_options *options)
{
    (void)options;
    const struct profile *profile = &view->profile;
    json_put_open(out, json_pack("{ss ss ss}", "$schema",
                                 "https://www.speedscope.app/file-format-schema.json", "exporter",
                                 "corscope", "name", view->recording->command));
    fputs(",\n\"shared\":{\"frames\":[", out);
    for (size_t i = 0; i < arrlenu(profile->frames); i++) {
        const struct profile_frame *frame = &profile->frames[i];
        json_put_element(out, i,
                         json_pack("{ss ss* so*}", "name", frame->label, "file", frame->is.file,
                                   "line", frame->is.line ? json_integer(frame->is.line) : NULL));
    }
    fputs("]},\n\"profiles\":[", out);
    json_put_open(out, json_pack("{ss ss+ ss si sI}", "type", "sampled", "name", view->name,
                                 view->is_lower_bound ? " (at least)" : "", "unit",
                                 view->unit == UNIT_COUNT ? "none" : unit_name(view->unit),
                                 "startValue", 0, "endValue", (json_int_t)profile_total(profile)));
    for (int are_weights = 0; are_weights < 2; are_weights++) {
        fputs(are_weights ? "],\n\"weights\":[" : ",\n\"samples\":[", out);
        const char *separator = "";
        for (uint32_t i = 1; i < arrlenu(profile->nodes); i++) {
            if (!profile->nodes[i].self)
                continue;
            fputs(separator, out);
            if (are_weights)
                fprintf(out, "%" PRIu64, profile->nodes[i].self);
            else
                json_put_stack(out, profile, i);
            separator = ",";
        }
    }
    fputs("]}]}\n", out);
}

const struct exporter speedscope_exporter = {
    "speedscope", {".speedscope.json", ".speedscope"}, .write = write_speedscope};
