/* The list of all views. The code of a view needs only view.h. */
#ifndef CORSCOPE_CLI_ANALYSIS_VIEW_TYPES_H
#define CORSCOPE_CLI_ANALYSIS_VIEW_TYPES_H

#include "cli/analysis/view.h"

#define DECLARE_VIEW(id, ...) extern const struct view_type id##_view;
EACH_DESCRIPTOR(DECLARE_VIEW, SKIP_ROW)
#undef DECLARE_VIEW

/* The names with spaces between. The offset skips the space before the first. */
#define VIEW_WORD(id, name, ...) " " name
#define VIEW_WORDS (&(EACH_DESCRIPTOR(VIEW_WORD, SKIP_ROW))[1])

/* In order of preference. It ends with NULL. */
extern const struct view_type *const view_types[];

/* NULL if there is no such view. */
const struct view_type *view_type_named(const char *name);

/* The first view that the recording has, or the CPU view if it has none. */
const struct view_type *view_type_default(const struct recording *recording);

/* Such as "cpu, wall or events", for a message. The caller frees it. */
char *view_type_names(void);

#endif
