/* An export format is one file and one row of the table in exporters.c. */
#ifndef CORSCOPE_EXPORT_EXPORTER_H
#define CORSCOPE_EXPORT_EXPORTER_H

#include "analysis/view.h"

#include <stdio.h>

/* Only text has options. */
struct text_options {
    size_t rows;
    double min_share; /* of the whole, below which a tree's branches are left out */
    bool brief;
    bool tree;
    const struct profile *callers;
    bool colour;
};

struct exporter {
    const char *name;
    const char *extension;
    bool shows_notes; /* if not, the caller must */
    void (*write)(FILE *out, const struct view *view, const struct text_options *options);
};

extern const struct exporter text_exporter, folded_exporter, json_exporter, html_exporter;

/* Both return NULL if there is none. */
const struct exporter *exporter_named(const char *name);
const struct exporter *exporter_for_path(const char *path);

#define EXPORTER_NAMES "text, folded, json or html"
#define EXPORTER_EXTENSIONS ".txt, .folded, .json or .html"

#endif
