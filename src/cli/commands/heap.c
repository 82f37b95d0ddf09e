#include "cli/analysis/heap/graph.h"
#include "cli/commands/heap_snapshot.h"
#include "cli/commands/output_name.h"
#include "cli/commands/recording_file.h"
#include "cli/commands/reporting.h"
#include "cli/commands/target_options.h"
#include "cli/commands/verbs.h"
#include "cli/support/memory.h"
#include "cli/support/spare_memory.h"
#include "cli/support/text.h"
#include "shared/base/clock.h"

enum { SUMMARY_ROWS = 10 };
enum { STRINGS = 256 };

static const struct option_spec option_specs[] = {
    TARGET_OPTIONS,
    {'o', "output", "FILE",
     .help = "the snapshot (named after the program and the time by default); with a report's "
             "extension, such as .html, that report as well"},
    {STRINGS, "strings",
     .help = "also save the start of each duplicated string, which may be your users' data"},
    {0},
};

const struct verb_spec heap_spec = {
    .name = "heap",
    .run = verb_heap,
    .summary = "save every object, and what holds it",
    .usage = "(-p PID | --name NAME) [-o FILE] [--strings]",
    .description =
        "Saves every live object, with its references and roots. The process is paused for a full\n"
        "collection and the walk: about a second for ten million objects.",
    .options = option_specs,
    .examples = {{"-p 1234 -o before.corscope", "a snapshot to compare with a later one"},
                 {"--name shop -o heap.html", "a snapshot to explore in a browser"}},
};

static enum status show(const struct recording_file *file, const struct view *view)
{
    struct report_request request = report_defaults();
    request.stream = stderr;
    struct findings findings = findings_seek(view->recording, &(struct selection){0}, view);
    report_export(
        &request, view,
        (struct export_options){.rows = SUMMARY_ROWS, .brief = true, .findings = findings});
    findings_free(&findings);
    fputc('\n', stderr);
    say("saved %s. For what holds the memory: corscope report %s [--why TYPE]", file->path,
        file->path);
    request.output = file->option;
    request.exporter = file->exporter;
    return file->exporter ? report_write_file(&request, file->reader) : STATUS_OK;
}

/* We check that the snapshot is complete before it replaces an older file. */
static enum status check_and_keep(struct recording_file *file)
{
    struct recording recording;
    struct view view = {0};
    bool is_whole = recording_read(file->reader, &(struct reading_wish){0}, &recording);
    if (is_whole)
        view_build(&view, &heap_view, &recording, &(struct selection){0});
    if (view.fault)
        say("%s", view.fault);
    enum status status = STATUS_FAILURE;
    if (!is_whole || view.fault)
        output_discard(&file->output);
    else if (recording_file_commit(file))
        status = show(file, &view);
    view_free(&view);
    recording_free(&recording);
    return status;
}

static enum status keep(struct recording_file *file, const struct recorded_snapshot *snapshot)
{
    uint64_t needed =
        heap_memory_needed(snapshot->object_count, file->writer.size) + 2 * file->writer.size;
    bool is_regular = file->output.is_regular;
    if (is_regular && needed < spare_memory())
        return check_and_keep(file);
    if (!recording_file_commit(file))
        return STATUS_FAILURE;
    say("saved %s objects in %s. The process was paused for %s.",
        format_count(snapshot->object_count).text, file->path,
        format_duration(snapshot->pause).text);
    if (is_regular)
        say("checking and showing them takes some %s of memory, which cannot be spared here. Copy "
            "the file elsewhere for `corscope report`.",
            format_bytes(needed).text);
    return file->exporter ? STATUS_FAILURE : STATUS_OK;
}

static enum status take(const struct target_choice *choice, struct recording_file *file,
                        struct span arguments, bool with_texts)
{
    /* Users compare snapshots, so the default name has the time in it to keep the earlier ones. */
    char ending[64] = RECORDING_EXTENSION;
    struct tm now;
    if (localtime_r(&(time_t){time(NULL)}, &now))
        strftime(ending, sizeof(ending), "-heap-%Y%m%d-%H%M%S" RECORDING_EXTENSION, &now);
    if (file->option && !output_name_spares_command(file->option, arguments))
        return STATUS_USAGE;
    struct recorded_snapshot snapshot;
    if (recording_file_open(file, arguments, ending) &&
        heap_snapshot_record(choice, &file->writer, UINT64_MAX, with_texts, &snapshot))
        return keep(file, &snapshot);
    output_discard(&file->output);
    return STATUS_FAILURE;
}

int verb_heap(int argc, char **argv)
{
    struct target_choice choice = {0};
    struct recording_file file = {0};
    bool with_texts = false;
    for (int option; (option = options_next(argc, argv, &heap_spec)) != OPTION_END;) {
        if (option == OPTION_HELP)
            return STATUS_OK;
        if (option == STRINGS)
            with_texts = true;
        else if (option == 'o' ? !recording_file_take_option(&file, optarg)
                               : !target_take_option(&choice, "heap", option))
            return STATUS_USAGE;
    }
    if (optind < argc || !choice.pid == !choice.name) {
        say("heap needs one running process: -p PID or --name NAME. For a command's heap at its "
            "end, use `corscope record --alloc=exact --live`.");
        return STATUS_USAGE;
    }
    struct buffer arguments = {0};
    enum status status = target_resolve(&choice, &arguments)
                             ? take(&choice, &file, buffer_span(&arguments), with_texts)
                             : STATUS_FAILURE;
    buffer_free(&arguments);
    free(file.path);
    return (int)status;
}
