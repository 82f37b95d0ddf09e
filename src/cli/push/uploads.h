/* Converts a recording to the bodies of Pyroscope's Push requests. */
#ifndef CORSCOPE_CLI_PUSH_UPLOADS_H
#define CORSCOPE_CLI_PUSH_UPLOADS_H

#include "cli/push/destination.h"
#include "cli/recording/recording.h"

/* The server allows 30 labels, and we set four ourselves. */
enum { MOST_LABELS = 26, LONGEST_LABEL_NAME = 1024, LONGEST_LABEL_VALUE = 2048 };

/* The views that are pushed, as a list for a sentence. The caller frees it. */
char *pushed_view_names(void);

/* The time stamps, notes and routes that earlier uploads have used. It starts as all zeros. */
struct upload_history {
    uint64_t next_time; /* just after the last stamp */
    char **said;        /* an stb_ds array of the notes that were printed; the owner frees it */
    char **routes;      /* the same, of the routes that were sent as labels */
};

/* The time stamp for what was recorded between these Unix times. */
uint64_t upload_time(uint64_t start, uint64_t end);

/*
 * Returns an stb_ds array with one or more uploads for each view that is pushed and has samples.
 * The server cannot show notes on what was lost or left out, so this prints each note once.
 */
struct buffer *uploads_of(const struct recording *recording, const struct destination *destination,
                          uint64_t unix_time, struct upload_history *history);

#endif
