#include "cli/export/exporter.h"

#include "cli/support/memory.h"

#include <strings.h>

#define LISTED(name) &name##_exporter,
static const struct exporter *const exporters[] = {EACH_EXPORTER(LISTED, , )};

const struct exporter *exporter_named(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(exporters); i++) {
        if (strcmp(exporters[i]->name, name) == 0)
            return exporters[i];
    }
    return NULL;
}

/* The longest ending wins, since .speedscope.json and others also end in .json. */
const struct exporter *exporter_for_path(const char *path, size_t *stem)
{
    const struct exporter *found = NULL;
    const size_t size = *stem = strlen(path);
    for (size_t i = 0; i < COUNT_OF(exporters); i++) {
        for (size_t n = 0; n < COUNT_OF(exporters[i]->endings) && exporters[i]->endings[n]; n++) {
            const char *ending = exporters[i]->endings[n];
            size_t start = size - strlen(ending);
            if (size >= strlen(ending) && start < *stem && strcasecmp(path + start, ending) == 0) {
                found = exporters[i];
                *stem = start;
            }
        }
    }
    return found;
}

char *exporter_endings(void)
{
    struct buffer list = {0};
    for (size_t i = 0; i < COUNT_OF(exporters); i++) {
        if (i)
            buffer_add_text(&list, i + 1 < COUNT_OF(exporters) ? ", " : " or ");
        buffer_add_text(&list, exporters[i]->endings[0]);
    }
    return buffer_take(&list);
}
