#include "cli/commands/reporting.h"

#include "cli/analysis/view_set.h"
#include "cli/commands/options.h"
#include "cli/commands/output_name.h"
#include "cli/commands/route_options.h"
#include "cli/commands/terminal.h"
#include "cli/input/late_symbols.h"
#include "cli/support/memory.h"
#include "cli/support/output.h"
#include "shared/base/path.h"

#include <errno.h>
#include <unistd.h>

struct report_request report_defaults(void)
{
    return (struct report_request){
        .stream = stdout,

        .exporter = &text_exporter,
        .text = {.rows = 20, .min_share = 0.005},
    };
}

bool report_take_view(struct report_request *request, const char *name)
{
    request->view = view_type_named(name);
    if (!request->view) {
        char *names = view_type_names();
        say("--view takes %s, not `%s`.", names, name);
        free(names);
    }
    return request->view;
}

bool report_take_format(struct report_request *request, const char *name)
{
    request->exporter = exporter_named(name);
    if (!request->exporter)
        say("--format takes " EXPORTER_NAMES ", not `%s`.", name);
    return request->exporter;
}

bool report_take_rows(struct report_request *request, const char *text)
{
    uint64_t rows;
    if (!options_integer("--top", text, 0, UINT32_MAX, &rows))
        return false;
    request->text.rows = rows ? rows : SIZE_MAX;
    request->text.rows_given = true;
    return true;
}

/* The names of the views that were recorded, other than this one. The caller frees them. */
static char *other_views(const struct recording *recording, const struct view_type *shown)
{
    struct buffer names = {0};
    for (const struct view_type *const *type = view_types; *type; type++) {
        if (*type != shown && view_type_is_in(*type, recording))
            buffer_add_format(&names, names.size ? ", %s" : "%s", (*type)->name);
    }
    return buffer_take(&names);
}

bool report_has_view(const char *const *inputs, const struct recording *recording,
                     const struct view_type *type)
{
    const struct view_type *usual = view_type_default(recording);
    if (view_type_is_in(type, recording) || type == usual)
        return true;
    const char *path = arrlenu(inputs) == 1 ? *inputs : "that set of files";
    char *others = other_views(recording, type);
    if (type == &heap_view)
        say("%s has no snapshot of the heap. Take one with `corscope heap -p PID`.", path);
    else if (type == &cpu_view && view_type_is_in(&wall_view, recording) &&
             recording->processes->is_from_trace)
        say("%s has no CPU samples: the runtime's sampler measures thread time. Use --view wall.",
            path);
    else if (recording->is_nettrace)
        say("%s has no events for the %s view. It has: %s.", path, type->name, others);
    else
        say("%s has no %s %s. Record with --%s, or use --view %s.", path, type->name,
            type->code->is_in ? "samples" : "view", type == &events_view ? "providers" : type->name,
            usual->name);
    free(others);
    return false;
}

enum status report_export(const struct report_request *request, const struct view *view,
                          struct export_options options)
{
    int error = 0;
    if (view->fault) {
        for (size_t i = 0; i < view->shared_notes; i++)
            say("%s", view->notes[i]);
        say("%s", view->fault);
        return STATUS_FAILURE;
    }
    if (request->output) {
        struct output output;
        error = output_open(&output, request->output, REPLACE_OLDER);
        if (!error) {
            request->exporter->write(output.stream, view, &options);
            error = output_commit(&output, NULL);
        }
    } else {
        options.colour = terminal_wants_colour(request->stream);
        request->exporter->write(request->stream, view, &options);
        if (fflush(request->stream) != 0 || ferror(request->stream))
            error = -errno;
    }
    if (error) {
        say("cannot write %s: %s. Choose another place with -o.",
            request->output ? request->output : "the report", strerror(-error));
        return STATUS_FAILURE;
    }
    for (size_t i = 0; !request->exporter->shows_notes && i < arrlenu(view->notes); i++)
        say("%s", view->notes[i]);
    return STATUS_OK;
}

static enum status export_callers(const struct report_request *request, const struct view *view)
{
    enum status status = STATUS_FAILURE;
    struct profile callers;
    struct export_options options = request->text;
    options.callers = &callers;
    profile_callers(&view->profile, request->callers_of, &callers);
    if (profile_total(&callers))
        status = report_export(request, view, options);
    else
        say("no sampled frame matches `%s`. Try `*%s*`. After attaching, an inlined method has no "
            "frame of its own.",
            request->callers_of, request->callers_of);
    profile_free(&callers);
    return status;
}

static void write_every_view(const struct report_request *request,
                             const struct recording *recording)
{
    struct export_options options = request->text;
    for (const struct view_type *const *type = view_types; *type; type++) {
        if (*type != view_type_default(recording) && !view_type_is_in(*type, recording))
            continue;
        struct view view;
        view_build(&view, *type, recording, &request->selection);
        fputs(options.continues ? "\n" : "", request->stream);
        report_export(request, &view, options);
        view_free(&view);
        options.continues = true;
    }
}

static enum status export_everything(const struct report_request *request,
                                     const struct recording *recording,
                                     const struct view_type *shown)
{
    struct view_set set;
    view_set_build(&set, shown, recording, request->selection);
    struct export_options options = request->text;
    options.all_views = set.views;
    enum status status = report_export(request, set.first, options);
    view_set_free(&set);
    return status;
}

static enum status export_one(struct report_request *request, const struct recording *recording,
                              const struct view_type *type)
{
    struct view view;
    struct view counted = {0};
    view_build(&view, type, recording, &request->selection);
    if (request->exporter->needs & NEEDS_FINDINGS)
        request->text.findings = findings_seek(recording, &request->selection, &view);
    struct export_options options = request->text;
    if ((request->exporter->needs & NEEDS_COUNTS) && view.unit != UNIT_COUNT && !view.fault) {
        struct selection by_count = request->selection;
        by_count.by_count = true;
        view_build(&counted, type, recording, &by_count);
        options.counted = &counted;
    }
    char *others = other_views(recording, type);
    if (*others && !request->view)
        view_add_fact(&view, "Also", xformat("%s; choose with --view", others));
    free(others);
    enum status status = request->callers_of && !view.fault
                             ? export_callers(request, &view)
                             : report_export(request, &view, options);
    view_free(&view);
    view_free(&counted);
    findings_free(&request->text.findings);
    return status;
}

static enum status report_on(struct report_request *request, const struct recording *recording)
{
    const struct view_type *type = request->view ? request->view : view_type_default(recording);
    if (!selection_check(&request->selection, recording) ||
        !report_has_view(request->inputs, recording, type) ||
        !route_options_settle(&request->selection, &recording, 1))
        return STATUS_FAILURE;
    if (!request->every_view && !(request->exporter->needs & NEEDS_EVERYTHING))
        return export_one(request, recording, type);
    request->text.findings = findings_seek(recording, &request->selection, NULL);
    enum status status = STATUS_OK;
    if (request->every_view)
        write_every_view(request, recording);
    else
        status = export_everything(request, recording, type);
    findings_free(&request->text.findings);
    return status;
}

bool report_check_output(struct report_request *request, const char *const *other_inputs)
{
    const char *output = request->output;
    if (!request->exporter)
        request->exporter = output && *path_extension(output)
                                ? exporter_for_path(output, &(size_t){0})
                                : &text_exporter;
    if (output)
        return output_name_suits_report(output, request->exporter) &&
               output_name_spares_inputs(output, request->inputs) &&
               output_name_spares_inputs(output, other_inputs);
    if (request->exporter->is_binary && isatty(STDOUT_FILENO)) {
        say("%s is not text. Name a file with -o, or redirect it.", request->exporter->name);
        return false;
    }
    return true;
}

enum status report_write(const struct report_request *request)
{
    struct recording recording;
    struct report_request own = *request;
    unsigned needs = request->exporter->needs;
    own.text.asked = &request->selection;
    own.selection.lines_if_any = (needs & NEEDS_LINES) && !own.selection.by_line;
    own.selection.by_line |= own.selection.lines_if_any;
    own.selection.by_thread |= (needs & NEEDS_EVERYTHING) != 0;
    own.selection.routes_if_any = needs & NEEDS_EVERYTHING;
    own.selection.sets_idle_aside = request->exporter == &text_exporter;
    own.selection.with_ids = needs & NEEDS_IDS;
    struct reading_wish wish = {.range = own.range,
                                .during = own.selection.during,
                                .times = {.slice = needs & NEEDS_EVERYTHING    ? ANY_SLICE
                                                   : needs & NEEDS_EXACT_TIMES ? EXACT_TIMES
                                                                               : 0}};
    bool was_read = recordings_read(own.inputs, &wish, &recording);
    own.selection.times = wish.times;
    if (was_read && own.symbol_server)
        late_symbols_add(&recording, own.symbol_server);
    enum status status = was_read          ? report_on(&own, &recording)
                         : wish.is_unclear ? STATUS_USAGE
                                           : STATUS_FAILURE;
    recording_free(&recording);
    arrfree(wish.times.spans);
    free_strings(own.selection.routes);
    return status;
}

enum status report_write_file(const struct report_request *request, const char *path)
{
    struct report_request own = *request;
    own.inputs = NULL;
    arrput(own.inputs, path);
    enum status status = report_write(&own);
    arrfree(own.inputs);
    return status;
}
