/* From recordings, traces and folders of them to one recording in memory. */
#ifndef CORSCOPE_CLI_INPUT_READING_H
#define CORSCOPE_CLI_INPUT_READING_H

#include "cli/input/moment.h"
#include "cli/recording/recording.h"

/* The slice that suits the recording's length. */
#define ANY_SLICE UINT64_MAX

/* What is read of a trace serves only the times that were wished for. */
struct reading_wish {
    struct time_range range;
    const char *const *during; /* an stb_ds array of activities */
    struct time_filter times;  /* give its slice, and get the rest. Free its spans. */
    bool is_unclear; /* set if reading failed because the range can be taken in several ways */
};

/* These say what went wrong. Free the recording either way. `paths` is an stb_ds array. */
bool recording_read(const char *path, struct reading_wish *wish, struct recording *recording);
bool recordings_read(const char *const *paths, struct reading_wish *wish,
                     struct recording *recording);

#endif
