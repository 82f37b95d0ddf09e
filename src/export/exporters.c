#include "base/path.h"
#include "export/exporter.h"

#include <strings.h>

static const struct exporter *const exporters[] = {&text_exporter, &folded_exporter, &json_exporter,
                                                   &html_exporter};

const struct exporter *exporter_named(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(exporters); i++) {
        if (strcmp(exporters[i]->name, name) == 0)
            return exporters[i];
    }
    return NULL;
}

const struct exporter *exporter_for_path(const char *path)
{
    for (size_t i = 0; i < COUNT_OF(exporters); i++) {
        if (strcasecmp(exporters[i]->extension, path_extension(path)) == 0)
            return exporters[i];
    }
    return NULL;
}
