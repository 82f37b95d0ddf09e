#include "cli/input/reading.h"

#include "cli/eventpipe/activity_filter.h"
#include "cli/eventpipe/import/importer.h"
#include "cli/input/file_list.h"
#include "cli/input/merger.h"
#include "cli/support/memory.h"
#include "cli/support/message.h"
#include "cli/support/text.h"
#include "shared/base/clock.h"

static uint64_t date_of(struct moment moment, uint64_t start, uint64_t otherwise)
{
    return moment.kind == MOMENT_NONE ? otherwise
                                      : moment.ns + (moment.kind == MOMENT_ELAPSED ? start : 0);
}

/* Both spans are of Unix times. */
static struct time_span dates_of(const struct time_range *range, struct time_span recorded)
{
    struct time_span wanted = {date_of(range->from, recorded.from, 0),
                               date_of(range->to, recorded.from, UINT64_MAX)};
    uint64_t end = wanted.to < recorded.to ? wanted.to : recorded.to;
    if (range->last)
        wanted.from = end > range->last ? end - range->last : 0;
    return wanted;
}

static bool overlap(struct time_span wanted, struct time_span recorded)
{
    return wanted.from < wanted.to && wanted.from < recorded.to + !(recorded.to - recorded.from) &&
           recorded.from < wanted.to;
}

static bool refuse_range(struct time_span recorded)
{
    say("nothing was recorded in that time. There are recordings from %s to %s; a time without a "
        "zone is in local time.",
        format_date(recorded.from).text, format_date(recorded.to).text);
    return false;
}

static void set_range(struct time_filter *times, struct time_span wanted, uint64_t start)
{
    times->from = wanted.from > start ? wanted.from - start : 0;
    times->to = wanted.to == UINT64_MAX ? 0 : wanted.to - start;
}

/* Returns the first of 20, 50, 100, 200 ms and so on that does not give too many slices. */
static uint64_t slice_for(uint64_t length)
{
    enum { MOST_SLICES = 400 };
    uint64_t slice = 20 * NS_PER_MS;
    for (unsigned step = 0; slice < length / MOST_SLICES; step++)
        slice = step % 3 ? slice * 2 : slice / 2 * 5;
    return slice;
}

static bool settle_range(struct reading_wish *wish, struct time_span recorded)
{
    wish->is_unclear = !time_range_settle(&wish->range, recorded);
    return !wish->is_unclear;
}

static bool settle_times(struct source *source, struct reading_wish *wish)
{
    const struct time_range *range = &wish->range;
    bool needs_end = range->from.kind >= MOMENT_DATE || range->to.kind >= MOMENT_DATE;
    if ((needs_end || range->last || wish->times.slice == ANY_SLICE) && !source_find_end(source))
        return false;
    struct time_span recorded = {source->recording->start_unix_time,
                                 recording_end_unix_time(source->recording)};
    if (!settle_range(wish, recorded))
        return false;
    bool has_date = range->from.kind == MOMENT_DATE || range->to.kind == MOMENT_DATE;
    struct time_span wanted = dates_of(range, recorded);
    if (has_date && !overlap(wanted, recorded))
        return refuse_range(recorded);
    set_range(&wish->times, wanted, recorded.from);
    if (wish->times.slice == ANY_SLICE)
        wish->times.slice = slice_for(recorded.to - recorded.from);
    return true;
}

static void import_event(void *importer, const struct trace_event *event)
{
    importer_take(importer, event);
}

static bool import_traces(struct source *source, const struct time_filter *times)
{
    struct importer *importer = importer_new(source->recording, times, TRACE_ALL_VIEWS);
    struct trace_merger merger = {.take = import_event, .context = importer};
    bool was_read = source_replay(source, &merger);
    importer_finish(importer, &merger);
    trace_merger_free(&merger);
    return was_read;
}

bool recording_read(const char *path, struct reading_wish *wish, struct recording *recording)
{
    struct source source;
    bool was_read = source_open(&source, path, recording) &&
                    (!wish->during || activity_filter_find(&source, wish->during, &wish->times)) &&
                    settle_times(&source, wish) &&
                    (!source_has_traces(&source) || import_traces(&source, &wish->times));
    source_close(&source);
    return was_read;
}

static bool has_snapshot(const char *path, const struct recording *recording)
{
    for (size_t i = 0; i < arrlenu(recording->processes); i++) {
        if (recording->processes[i].snapshot.types) {
            say("%s has a snapshot of the heap, which cannot be added to other files. Read it "
                "alone, or compare two with `corscope diff`.",
                path);
            return true;
        }
    }
    return false;
}

static bool merge_file(struct merger *merger, const struct listed_file *file,
                       struct time_span wanted, uint64_t slice)
{
    struct recording recording;
    struct reading_wish wish = {.times.slice = slice};
    if (wanted.from > file->start)
        wish.range.from = (struct moment){.kind = MOMENT_ELAPSED, .ns = wanted.from - file->start};
    if (wanted.to != UINT64_MAX)
        wish.range.to = (struct moment){.kind = MOMENT_ELAPSED, .ns = wanted.to - file->start};
    bool is_sound =
        recording_read(file->path, &wish, &recording) && !has_snapshot(file->path, &recording);
    if (is_sound)
        merger_add(merger, &recording);
    else
        recording_free(&recording);
    return is_sound || file->is_from_folder;
}

/*
 * A file's name gives its start rounded down to a millisecond. A user who copies that time means
 * the file's exact start, so this moves the moment there.
 */
static bool move_to_cut(struct moment *moment, const struct file_list *list)
{
    bool is_at_cut = false;
    for (size_t i = 0; moment->kind == MOMENT_DATE && i < arrlenu(list->files); i++) {
        if (list->files[i].start / NS_PER_MS * NS_PER_MS == moment->ns) {
            moment->ns = list->files[i].start;
            is_at_cut = true;
        }
    }
    return is_at_cut;
}

static bool merge_files(const struct file_list *list, struct reading_wish *wish,
                        struct recording *whole)
{
    const struct time_span recorded = {list->files->start, list->end};
    if (!settle_range(wish, recorded))
        return false;
    bool is_from_cut = move_to_cut(&wish->range.from, list);
    move_to_cut(&wish->range.to, list);
    const struct time_span wanted = dates_of(&wish->range, recorded);
    const struct listed_file **chosen = NULL;
    uint64_t end = 0;
    for (size_t i = 0; i < arrlenu(list->files); i++) {
        const struct listed_file *file = &list->files[i];
        /* Each file reads the date for itself, so one can seem to end just after the next began. */
        bool ends_at_cut =
            is_from_cut && file->start < wanted.from && file->end < wanted.from + NS_PER_MS;
        if (!ends_at_cut && overlap(wanted, (struct time_span){file->start, file->end})) {
            arrput(chosen, file);
            end = file->end > end ? file->end : end;
        }
    }
    if (!chosen)
        return refuse_range(recorded);
    if (wish->times.slice == ANY_SLICE)
        wish->times.slice = slice_for(end - chosen[0]->start);
    struct merger merger = {.whole = whole};
    bool is_sound = true;
    for (size_t i = 0; is_sound && i < arrlenu(chosen); i++)
        is_sound = merge_file(&merger, chosen[i], wanted, wish->times.slice);
    merger_free(&merger);
    arrfree(chosen);
    set_range(&wish->times, wanted, whole->start_unix_time);
    return is_sound && whole->file_count;
}

bool recordings_read(const char *const *paths, struct reading_wish *wish,
                     struct recording *recording)
{
    if (arrlenu(paths) == 1 && !path_is_folder(*paths))
        return recording_read(*paths, wish, recording);
    struct file_list list;
    bool was_read = file_list_make(&list, paths);
    *recording = (struct recording){0};
    if (was_read && arrlenu(list.files) == 1) {
        was_read = recording_read(list.files->path, wish, recording);
    } else if (was_read && wish->during) {
        say("--during takes one file at a time. Name one, or choose times with --from and --to.");
        was_read = false;
    } else if (was_read) {
        was_read = merge_files(&list, wish, recording);
    }
    file_list_free(&list);
    return was_read;
}
