/* Where the parts of a recording go: to a folder, to a server, or to both. */
#ifndef CORSCOPE_CLI_COMMANDS_RECORD_SERIES_H
#define CORSCOPE_CLI_COMMANDS_RECORD_SERIES_H

#include "cli/commands/series_options.h"
#include "cli/push/pusher.h"
#include "cli/target/writer.h"

/* It starts as all zeros. It holds pointers to itself, so it must not be copied or moved. */
struct record_series {
    struct series series;
    char *folder; /* NULL if the parts are only pushed */
    char *prefix;
    struct pusher *pusher;
    size_t finished;
};

/*
 * Prints an error if it fails. `option` is the value of -o, and `pusher` a pusher that has been
 * started. Both may be NULL.
 */
bool record_series_open(struct record_series *series, const struct series_choice *choice,
                        const char *option, struct span arguments, struct pusher *pusher);

/* Returns the collectors' settings with those of the series added. The caller frees them. */
char *record_series_settings(const struct series_choice *choice, const char *collectors,
                             uint64_t duration);

/* These tell the user where the files are, at the start and at the end. */
void record_series_announce(const struct record_series *series, const struct series_choice *choice);
void record_series_sum_up(const struct record_series *series);

void record_series_free(struct record_series *series);

#endif
