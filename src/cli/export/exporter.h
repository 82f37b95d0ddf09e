/* An export format is one file, and one word in EACH_EXPORTER. */
#ifndef CORSCOPE_CLI_EXPORT_EXPORTER_H
#define CORSCOPE_CLI_EXPORT_EXPORTER_H

#include "cli/analysis/findings/findings.h"

#include <stdio.h>

struct export_options {
    struct findings findings;
    const struct view *all_views; /* an stb_ds array, for a format that needs them */
    /* The same view weighted by count, if the format needs that and the view has another unit. */
    const struct view *counted;
    const struct selection *asked; /* the user's selection, before the format's needs were added */

    /* The rest is for text. */
    size_t rows;
    bool rows_given; /* the user gave --top */
    bool continues;  /* it follows another view of the same recording, so the heading is left out */
    double min_share; /* a tree's branches below this share of the total are left out */
    bool brief;
    bool tree;
    const struct profile *callers;
    bool colour;
};

enum export_need {
    NEEDS_FINDINGS = 1,
    NEEDS_LINES = 2,
    NEEDS_COUNTS = 4,
    NEEDS_EXACT_TIMES = 8,
    NEEDS_EVERYTHING = 16, /* every view, by thread and in slices of time; both sides of a diff */
    NEEDS_IDS = 32,        /* of traces and spans */
};

struct exporter {
    const char *name;
    const char *endings[3];
    bool shows_notes; /* if false, the caller must print the view's notes */
    bool is_binary;
    unsigned needs;
    void (*write)(FILE *out, const struct view *view, const struct export_options *options);
};

/* Each is a NAME_exporter. */
/* clang-format off */
#define EACH_EXPORTER(X, AND, OR) \
    X(text) AND X(folded) AND X(json) AND X(html) AND X(pprof) AND X(speedscope) OR X(perfetto)
/* clang-format on */

#define DECLARE_EXPORTER(name) extern const struct exporter name##_exporter;
EACH_EXPORTER(DECLARE_EXPORTER, , )

#define EXPORTER_NAMES EACH_EXPORTER(QUOTED, ", ", " or ")
#define EXPORTER_WORDS EACH_EXPORTER(QUOTED, " ", " ")

/*
 * Both return NULL if no format matches. The second also stores the length of the path without its
 * ending.
 */
const struct exporter *exporter_named(const char *name);
const struct exporter *exporter_for_path(const char *path, size_t *stem);

/* Each format's usual ending, as a list for a message. The caller frees it. */
char *exporter_endings(void);

#endif
