#include "cli/commands/counter_options.h"
#include "cli/commands/terminal.h"
#include "cli/commands/trace_options.h"
#include "cli/commands/verbs.h"
#include "cli/eventpipe/nettrace.h"
#include "cli/export/counter_lines.h"
#include "cli/export/counter_table.h"
#include "cli/support/literal.h"
#include "cli/support/memory.h"
#include "cli/support/message.h"
#include "cli/support/text.h"
#include "shared/base/clock.h"

#include <errno.h>
#include <unistd.h>

#define POLL_INTERVAL_NS (50 * NS_PER_MS)

/* How much later than its interval a busy process may send a reading. */
#define GRACE_NS (3 * NS_PER_S)

enum { BUFFER_MB = 16 };

/*
 * One process's trace. We do not sort its events, because each thread's readings already arrive in
 * order and that is all we need.
 */
struct counter_stream {
    struct job *job;
    uint32_t pid;
    struct nettrace trace;
    struct counter_reader reader;
};

struct job {
    struct counter_options options;
    struct target target;
    struct intern_table interned;
    struct counter_stream **streams;
    struct counter_table table;
    struct buffer text;
    uint64_t next_round; /* zero until the first reading */
    uint64_t rounds;
    uint64_t last_reading_time; /* zero until a process has connected */
    bool has_new_readings;
    bool on_screen;
    size_t scrolled;
    int write_error;
};

static bool has_enough(const struct job *job)
{
    return job->write_error || (job->options.count && job->rounds >= job->options.count);
}

/*
 * With -n, intervals without a reading must count too. Otherwise a wrong name or a stopped process
 * would keep us waiting for ever.
 */
static bool has_waited_enough(const struct job *job)
{
    uint64_t silence = now_ns() - job->last_reading_time;
    return job->options.count && job->last_reading_time && silence > GRACE_NS &&
           job->rounds + (silence - GRACE_NS) / job->options.counters.interval >=
               job->options.count;
}

static void take_event(void *context, const struct trace_event *event)
{
    struct counter_stream *stream = context;
    struct job *job = stream->job;
    struct trace_event own = *event;
    struct counter_reading reading;
    own.pid = stream->pid;
    if (has_enough(job) || !counter_read(&stream->reader, &own, &reading))
        return;
    /* All of an interval's readings arrive within half a second of the first. */
    uint64_t half = job->options.counters.interval / 2;
    if (!job->next_round)
        job->next_round = now_ns() + (half < NS_PER_S / 2 ? half : NS_PER_S / 2);
    job->has_new_readings = true;
    job->last_reading_time = now_ns();
    if (job->options.format == COUNTERS_AS_TABLE) {
        counter_table_put(&job->table, reading, now_ns());
        return;
    }
    (job->options.format == COUNTERS_AS_CSV ? counter_add_csv : counter_add_json)(
        &reading, nettrace_unix_time(&stream->trace.header, event->time), &job->text);
    counter_reading_free(&reading);
}

static size_t begin_stream(void *context, pid_t pid)
{
    struct job *job = context;
    struct counter_stream *stream = xcalloc(1, sizeof(*stream));
    *stream =
        (struct counter_stream){job,
                                (uint32_t)pid,
                                {.interned = &job->interned, .take = take_event, .context = stream},
                                {.choice = &job->options.counters}};
    arrput(job->streams, stream);
    job->last_reading_time = job->last_reading_time ? job->last_reading_time : now_ns();
    return arrlenu(job->streams) - 1;
}

static void take_bytes(void *context, size_t stream, struct span bytes)
{
    nettrace_feed(&((struct job *)context)->streams[stream]->trace, bytes);
}

static void end_stream(void *context, size_t index)
{
    struct counter_stream *stream = ((struct job *)context)->streams[index];
    nettrace_free(&stream->trace);
    payload_free(&stream->reader.payload);
}

static void flush(struct job *job)
{
    if (job->text.size && !job->write_error &&
        (fwrite(job->text.data, job->text.size, 1, stdout) != 1 || fflush(stdout) != 0))
        job->write_error = errno;
    buffer_truncate(&job->text, 0);
}

static void print_table(struct job *job)
{
    literal_add_time(clock_ns(CLOCK_REALTIME), TIME_OF_DAY_MS, &job->text);
    buffer_add_byte(&job->text, '\n');
    counter_table_write(&job->table, terminal_wants_colour(stdout), &job->text);
    buffer_add_byte(&job->text, '\n');
    job->has_new_readings = false;
}

static void draw(struct job *job)
{
    struct buffer table = {0};
    counter_table_write(&job->table, terminal_wants_colour(stdout), &table);
    size_t lines = 0;
    for (size_t i = 0; i < table.size; i++)
        lines += table.data[i] == '\n';
    size_t hidden = lines + 1 > terminal_rows() ? lines + 1 - terminal_rows() : 0;
    job->scrolled = job->scrolled < hidden ? job->scrolled : hidden;
    const char *rest = lines ? buffer_text(&table) : "Waiting for readings...\n";
    for (size_t i = 0; i < job->scrolled; i++)
        rest = strchr(rest, '\n') + 1;
    char *page = xformat("%sq quit\n%s", hidden ? "arrows scroll   " : "", rest);
    terminal_show(page);
    free(page);
    buffer_free(&table);
}

/* Returns false if the user quits. An arrow key sends an escape sequence that ends in A or B. */
static bool take_key(struct job *job)
{
    char key = 'q';
    if (read(STDIN_FILENO, &key, 1) != 1)
        return false;
    job->scrolled += key == 'j' || key == 'B';
    job->scrolled -= job->scrolled && (key == 'k' || key == 'A');
    draw(job);
    return key != 'q';
}

static void end_round(struct job *job)
{
    uint64_t interval = job->options.counters.interval;
    uint64_t longest_wait = 2 * interval + NS_PER_S;
    job->next_round =
        job->next_round + interval > now_ns() ? job->next_round + interval : now_ns() + interval;
    job->rounds += job->has_new_readings;
    counter_table_forget_before(&job->table, now_ns() > longest_wait ? now_ns() - longest_wait : 0);
    if (job->on_screen)
        draw(job);
    else if (job->has_new_readings && job->options.format == COUNTERS_AS_TABLE)
        print_table(job);
    job->has_new_readings = false;
}

static void follow(struct job *job)
{
    job->on_screen = job->options.format == COUNTERS_AS_TABLE && terminal_is_capable(stdout);
    int keys = job->on_screen && isatty(STDIN_FILENO) ? STDIN_FILENO : -1;
    uint64_t end = job->options.duration ? now_ns() + job->options.duration : UINT64_MAX;
    job->last_reading_time = job->target.launched ? 0 : now_ns();
    if (job->on_screen) {
        terminal_take_over();
        draw(job);
    } else if (!job->target.launched) {
        say("reading the counters of process %d%s", job->target.pid,
            job->options.duration || job->options.count ? "" : "; Ctrl+C ends it");
    }
    for (; !has_enough(job) && now_ns() < end; flush(job)) {
        uint64_t next = now_ns() + POLL_INTERVAL_NS;
        enum target_event event = target_serve(&job->target, keys, next < end ? next : end);
        if (event == TARGET_OVER || (event == TARGET_INPUT && !take_key(job)))
            break;
        if (job->next_round && now_ns() >= job->next_round)
            end_round(job);
        if (has_waited_enough(job))
            break;
    }
    terminal_restore();
    target_close(&job->target);
    if ((job->on_screen || job->has_new_readings) && shlenu(job->table.rows))
        print_table(job);
    flush(job);
}

static int conclude(const struct job *job)
{
    const struct counter_source *sources = job->options.counters.sources;
    if (!job->streams)
        target_explain_no_trace(&job->target, &job->options.target);
    for (size_t i = 0; job->streams && i < arrlenu(sources); i++) {
        if (!sources[i].was_heard)
            say("no reading came from %s. Check the names, in which case counts. The first comes "
                "after an interval, and for a meter only once it is used.",
                sources[i].name);
    }
    for (size_t i = 0; i < arrlenu(job->streams); i++) {
        uint64_t lost = job->streams[i]->trace.lost;
        if (lost)
            say("at least %s reading%s of process %u %s lost. Read the output faster.",
                format_count(lost).text, plural(lost), job->streams[i]->pid,
                lost == 1 ? "was" : "were");
    }
    if (job->write_error && job->write_error != EPIPE)
        say("cannot write to standard output: %s.", strerror(job->write_error));
    return job->streams && (!job->write_error || job->write_error == EPIPE) ? STATUS_OK
                                                                            : STATUS_FAILURE;
}

static int run(struct job *job, struct provider *providers)
{
    struct trace_plan plan = {.providers = providers,
                              .buffer_mb = BUFFER_MB,
                              .begin = begin_stream,
                              .take = take_bytes,
                              .end = end_stream,
                              .context = job};
    struct buffer arguments = {0};
    bool is_found = target_resolve(&job->options.target, &arguments);
    buffer_free(&arguments);
    if (!is_found ||
        !target_open(&job->target, &job->options.target, (struct target_plan){.trace = &plan}))
        return STATUS_FAILURE;
    signal(SIGPIPE, SIG_IGN);
    if (job->options.format == COUNTERS_AS_CSV)
        counter_add_csv_heading(&job->text);
    follow(job);
    int own_status = conclude(job);
    int status = target_wait(&job->target);
    return status ? status : own_status;
}

int verb_counters(int argc, char **argv)
{
    struct job job = {0};
    int status;
    if (counter_options_read(&job.options, argc, argv, &status)) {
        struct provider *providers = counter_choice_providers(&job.options.counters);
        status = trace_check_size(providers, "--counters") ? run(&job, providers) : STATUS_USAGE;
        providers_free(providers);
    }
    for (size_t i = 0; i < arrlenu(job.streams); i++)
        free(job.streams[i]);
    arrfree(job.streams);
    intern_table_free(&job.interned);
    counter_table_free(&job.table);
    counter_choice_free(&job.options.counters);
    buffer_free(&job.text);
    return status;
}
