#include "cli/commands/record_series.h"

#include "cli/commands/recording_file.h"
#include "cli/support/memory.h"
#include "cli/support/message.h"
#include "cli/support/text.h"
#include "shared/base/clock.h"
#include "shared/base/path.h"

#include <errno.h>
#include <inttypes.h>
#include <strings.h>
#include <unistd.h>

static void take_finished(void *context, int fd)
{
    struct record_series *series = context;
    series->finished++;
    if (series->pusher)
        pusher_add(series->pusher, fd);
}

static void choose_place(struct record_series *series, const char *option, struct span arguments)
{
    const char *name = option ? path_base(option) : "";
    const char *extension = path_extension(name);
    bool names_a_file = strcasecmp(extension, RECORDING_EXTENSION) == 0;
    series->prefix = names_a_file ? xformat("%.*s-", (int)(extension - name), name) : xstrdup("");
    if (!option) {
        series->folder = series->pusher ? NULL : recording_file_name(arguments, "-profiles");
        return;
    }
    size_t size = names_a_file ? (size_t)(name - option) : strlen(option);
    while (size > 1 && option[size - 1] == '/')
        size--;
    series->folder = size ? xformat("%.*s", (int)size, option) : xstrdup(".");
}

/*
 * The default limit never leaves much more than its own size on disk, so the user must have kept a
 * larger series on purpose. We give the new files another prefix, so that the limit does not delete
 * the old ones.
 */
static void spare_larger_series(struct record_series *series, uint64_t limit)
{
    uint64_t size = folder_size(&series->series.folder);
    if (size <= limit + limit / 10)
        return;
    char *prefix = xformat("%snew-", series->prefix);
    free(series->prefix);
    series->series.folder.prefix = series->prefix = prefix;
    say("%s has %s of earlier files, which is more than is kept by default. They are left alone, "
        "and the new ones are named %s*. Give --keep to go on with that series.",
        series->folder, format_bytes(size).text, prefix);
}

bool record_series_open(struct record_series *series, const struct series_choice *choice,
                        const char *option, struct span arguments, struct pusher *pusher)
{
    series->pusher = pusher;
    choose_place(series, option, arguments);
    series->series = (struct series){.folder = {series->folder, series->prefix, choice->keep},
                                     .take_finished = take_finished,
                                     .context = series};
    int error = series->folder ? folder_make(series->folder) : 0;
    if (series->folder && !error && access(series->folder, W_OK | X_OK) != 0)
        error = -errno;
    if (error)
        say("cannot write in the folder %s: %s. Choose another with -o.", series->folder,
            strerror(-error));
    else if (series->folder && !choice->keep_given)
        spare_larger_series(series, choice->keep.bytes);
    return !error;
}

char *record_series_settings(const struct series_choice *choice, const char *collectors,
                             uint64_t duration)
{
    /*
     * We tell the agent the number of parts, so that it does not start a tiny extra one at the end.
     */
    return xformat("%severy=%" PRIu64 ",parts=%" PRIu64 ",", collectors, choice->every / NS_PER_MS,
                   (duration + choice->every - 1) / choice->every);
}

void record_series_announce(const struct record_series *series, const struct series_choice *choice)
{
    char *plan = series_describe(choice);
    if (series->folder)
        say("writing to %s/: %s.", series->folder, plan);
    else
        say("pushing every %s, and keeping no files; -o DIR would keep them.",
            format_period(choice->every).text);
    free(plan);
}

void record_series_sum_up(const struct record_series *series)
{
    if (series->folder)
        say("wrote %s file%s. To read what is kept: corscope report %s/%s%s",
            format_count(series->finished).text, plural(series->finished), series->folder,
            series->prefix, *series->prefix ? "*" RECORDING_EXTENSION : "");
}

void record_series_free(struct record_series *series)
{
    free(series->folder);
    free(series->prefix);
}
