/* Where the parts of a recording go: to a folder, to a server, or to both. */
#ifndef CORSCOPE_CLI_COMMANDS_RECORD_SERIES_H
#define CORSCOPE_CLI_COMMANDS_RECORD_SERIES_H

#include "cli/commands/series_options.h"
#include "cli/push/pusher.h"
#include "cli/target/writer.h"

/* All zeros to begin with. It must not move. */
struct record_series {
    struct series series;
    char *folder; /* NULL if the parts are only pushed */
    char *prefix;
    struct pusher *pusher;
    size_t finished;
};

/* Says why if it fails. `option` (that of -o) and `pusher` (once started) may be NULL. */
bool record_series_open(struct record_series *series, const struct series_choice *choice,
                        const char *option, struct span arguments, struct pusher *pusher);

/* For the agent, after the collectors' own. Free it. */
char *record_series_settings(const struct series_choice *choice, const char *collectors,
                             uint64_t duration);

/* Each says where the files are. */
void record_series_announce(const struct record_series *series, const struct series_choice *choice);
void record_series_sum_up(const struct record_series *series);

void record_series_free(struct record_series *series);

#endif
