#include "cli/commands/push_options.h"
#include "cli/commands/verbs.h"
#include "cli/input/file_list.h"
#include "cli/input/reading.h"
#include "cli/push/spool.h"
#include "cli/push/uploads.h"
#include "cli/support/memory.h"
#include "cli/support/message.h"
#include "cli/support/text.h"
#include "shared/base/clock.h"

enum { NOW = 256, RETRY };

static const struct option_spec option_specs[] = {
    {OPTION_PUSH, "url", "URL", .help = "the Pyroscope server, such as http://pyroscope:4040"},
    PUSH_OPTIONS,
    {NOW, "now", NULL,
     .help = "move the times so that the last file ends now; servers refuse what is an hour old"},
    {RETRY, "retry", "TIME",
     .help = "how long to go on trying a server that fails or is busy (30s)"},
    {OPTION_PUSH, "push", "URL", .help = NULL},
    {0},
};

static char description[512];

static void prepare(void)
{
    char *views = pushed_view_names();
    snprintf(description, sizeof(description),
             "Sends these views of recordings, or of a folder of them, as pprof:\n%s.", views);
    free(views);
}

const struct verb_spec push_spec = {
    .name = "push",
    .run = verb_push,
    .prepare = prepare,
    .summary = "send saved recordings to Grafana Pyroscope",
    .usage = "FILE... --url URL [OPTIONS]",
    .description = description,
    .options = option_specs,
    .examples = {{"profiles/ --url http://pyroscope:4040 --service shop", "a series"},
                 {"app.corscope --now --url https://example.org --user 1234 --password-file key",
                  "an old recording, with basic authentication"}},
};

struct job {
    struct push_choice choice;
    const char **paths;
    bool as_new;
    uint64_t retry_time;
    struct spool spool;
};

static bool take_option(struct job *job, int option)
{
    if (option_is_of_push(option))
        return push_take_option(&job->choice, option);
    if (option == OPTION_POSITIONAL)
        arrput(job->paths, optarg);
    job->as_new |= option == NOW;
    return option == OPTION_POSITIONAL || option == NOW ||
           (option == RETRY && options_time("--retry", optarg, &job->retry_time));
}

static bool never(void *context)
{
    (void)context;
    return false;
}

/*
 * Sends all waiting uploads. Returns false if the server keeps failing for longer than
 * `retry_time`.
 */
static bool drain(struct spool *spool, uint64_t retry_time)
{
    for (uint64_t since = now_ns(); arrlenu(spool->waiting);) {
        spool_try(spool);
        if (!spool->failures) {
            since = now_ns();
            continue;
        }
        if (spool->next_try > since + retry_time)
            return false;
        struct timespec until = timespec_of_ns(spool->next_try);
        clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &until, NULL);
    }
    return true;
}

/*
 * The server refuses profiles that are an hour old. For --now, this returns the factor by which we
 * must shrink the files' time span to stay within that.
 */
static double squeeze_for(const struct file_list *list)
{
    const uint64_t room = 50 * (60 * NS_PER_S);
    uint64_t oldest = list->end;
    for (size_t i = 0; i < arrlenu(list->files); i++) {
        uint64_t time = upload_time(list->files[i].start, list->files[i].end);
        oldest = time < oldest ? time : oldest;
    }
    if (list->end - oldest <= room)
        return 1;
    say("these files cover %s, and the server takes nothing that is an hour old. They are sent as "
        "if made in the last %s: sums stay right, and rates over time read too high.",
        format_period(list->end - list->files->start).text, format_period(room).text);
    return (double)room / (double)(list->end - oldest);
}

static bool push_files(struct job *job, const struct file_list *list)
{
    uint64_t now = clock_ns(CLOCK_REALTIME);
    double squeeze = job->as_new ? squeeze_for(list) : 1;
    bool all_read = !list->unreadable;
    for (size_t i = 0; i < arrlenu(list->files); i++) {
        struct recording recording;
        uint64_t time = upload_time(list->files[i].start, list->files[i].end);
        if (job->as_new)
            time = now - (uint64_t)((double)(list->end - time) * squeeze);
        if (recording_read(list->files[i].path, &(struct reading_wish){0}, &recording))
            spool_add(&job->spool, &recording, time);
        else
            all_read = false;
        recording_free(&recording);
        if (!drain(&job->spool, job->retry_time)) {
            say("gave up at %s, file %zu of %zu. Check the server, or wait longer with --retry.",
                list->files[i].path, i + 1, arrlenu(list->files));
            return false;
        }
    }
    if (all_read && !job->spool.sent && !job->spool.lost) {
        char *views = pushed_view_names();
        say("there is nothing to push: the server takes %s, and none has samples.", views);
        free(views);
    }
    return all_read && job->spool.sent && !job->spool.lost;
}

static enum status push(struct job *job)
{
    struct file_list list;
    bool pushed = false;
    if (!curl_load()) {
        say("pushing " NEEDS_CURL);
        return STATUS_FAILURE;
    }
    if (file_list_make(&list, job->paths)) {
        spool_open(&job->spool, &job->choice.destination, never, NULL);
        pushed = push_files(job, &list);
        spool_close(&job->spool);
    }
    file_list_free(&list);
    return pushed ? STATUS_OK : STATUS_FAILURE;
}

static enum status parse_and_push(struct job *job, int argc, char **argv)
{
    for (int option; (option = options_next(argc, argv, &push_spec)) != OPTION_END;) {
        if (option == OPTION_HELP)
            return STATUS_OK;
        if (!take_option(job, option))
            return STATUS_USAGE;
    }
    while (optind < argc)
        arrput(job->paths, argv[optind++]);
    if (!job->paths || !job->choice.destination.url) {
        say("push needs recordings and a server: corscope push FILE... --url URL. There is no "
            "default server.");
        return STATUS_USAGE;
    }
    return push_settle(&job->choice) ? push(job) : STATUS_USAGE;
}

int verb_push(int argc, char **argv)
{
    struct job job = {.retry_time = 30 * NS_PER_S};
    enum status status = parse_and_push(&job, argc, argv);
    push_choice_free(&job.choice);
    arrfree(job.paths);
    return (int)status;
}
