/* Tells the user's own methods from those of the framework, of packages and of code generators. */
#ifndef CORSCOPE_CLI_ANALYSIS_AUTHORS_H
#define CORSCOPE_CLI_ANALYSIS_AUTHORS_H

#include "cli/analysis/selection.h"

enum frame_author { AUTHOR_NOT_SET, AUTHOR_USER, AUTHOR_OTHER };

/* A guess, for a method of which nothing else is known. */
enum frame_author author_by_name(const char *method);

enum frame_author author_of(const struct recorded_process *process,
                            const struct recorded_code *code, const struct selection *selection);

/* Returns false if a pattern of --mine or --not-mine matches nothing. It then prints an error. */
bool authors_check(const struct selection *selection, const struct recording *const *recordings,
                   size_t count);

#endif
