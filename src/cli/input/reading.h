/* Reads recordings, traces and folders of them into one recording in memory. */
#ifndef CORSCOPE_CLI_INPUT_READING_H
#define CORSCOPE_CLI_INPUT_READING_H

#include "cli/input/moment.h"
#include "cli/recording/recording.h"

/* Asks the reader to choose a time_filter.slice that suits the recording's length. */
#define ANY_SLICE UINT64_MAX

/*
 * The times that the caller wants. The importer sums a trace's events as it reads them, so the
 * result is valid only for these times.
 */
struct reading_wish {
    struct time_range range;
    const char *const *during; /* an stb_ds array of activities */
    struct time_filter times;  /* the caller sets `slice`, and frees `spans` afterwards */
    bool is_unclear; /* set if reading failed because the range can be taken in several ways */
};

/* Both print an error if they fail. Free the recording either way. `paths` is an stb_ds array. */
bool recording_read(const char *path, struct reading_wish *wish, struct recording *recording);
bool recordings_read(const char *const *paths, struct reading_wish *wish,
                     struct recording *recording);

#endif
