/* The options of a recording that goes on in a series of files, for `record` and `env`. */
#ifndef CORSCOPE_CLI_COMMANDS_SERIES_OPTIONS_H
#define CORSCOPE_CLI_COMMANDS_SERIES_OPTIONS_H

#include "cli/commands/options.h"
#include "shared/rotation/folder.h"

enum { OPTION_EVERY = 1100, OPTION_KEEP };

#define SERIES_OPTIONS                                                                        \
    {OPTION_EVERY, "every", "TIME", .help = "start a new file this often, with no gap"},      \
    {                                                                                         \
        OPTION_KEEP, "keep", "LIMIT",                                                         \
            .help = "delete the oldest files beyond a count (100), a size (500MB) or an age " \
                    "(7d); repeat it for more limits. 1GB by default; `all` deletes none"     \
    }

/* All zeros means a single file. */
struct series_choice {
    uint64_t every;
    struct retention keep;
    bool keep_given;
};

static inline bool option_is_of_series(int option)
{
    return option == OPTION_EVERY || option == OPTION_KEEP;
}

/* These print an error for bad input. The second also fills in the default limit. */
bool series_take_option(struct series_choice *choice, int option);
bool series_settle(struct series_choice *choice, const char *collectors);

/* Returns a text such as "a file every 60 s, keeping at most 1 GB". The caller frees it. */
char *series_describe(const struct series_choice *choice);

#endif
