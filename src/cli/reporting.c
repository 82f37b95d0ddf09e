#include "cli/reporting.h"

#include "cli/terminal.h"
#include "support/file.h"
#include "support/memory.h"

#include <errno.h>

struct report_request report_defaults(void)
{
    return (struct report_request){
        .stream = stdout,

        .exporter = &text_exporter,
        .text = {.rows = 20, .min_share = 0.005},
    };
}

static enum status export_view(const struct report_request *request, const struct view *view,
                               struct text_options options)
{
    int error = 0;
    if (request->output) {
        struct output output;
        error = output_open(&output, request->output, 0666);
        if (!error) {
            request->exporter->write(output.stream, view, &options);
            error = output_commit(&output);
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
    struct text_options options = request->text;
    options.callers = &callers;
    profile_callers(&view->profile, request->callers_of, &callers);
    if (profile_total(&callers))
        status = export_view(request, view, options);
    else
        say("no sampled frame matches `%s`. Try `*%s*`; an inlined method has no frame of its own.",
            request->callers_of, request->callers_of);
    profile_free(&callers);
    return status;
}

static enum status report_on(const struct report_request *request,
                             const struct recording *recording)
{
    if (!selection_check(&request->selection, recording))
        return STATUS_FAILURE;
    const struct view_type *usual = view_type_default(recording);
    const struct view_type *type = request->view ? request->view : usual;
    if (type != usual && !view_type_is_in(type, recording)) {
        say("%s has no %s samples. Record with --%s, or use --view %s.", request->input, type->name,
            type->name, usual->name);
        return STATUS_FAILURE;
    }
    struct view view;
    view_build(&view, type, recording, &request->selection);
    enum status status = request->callers_of ? export_callers(request, &view)
                                             : export_view(request, &view, request->text);
    view_free(&view);
    return status;
}

enum status report_write(const struct report_request *request)
{
    struct buffer bytes = {0};
    int error = file_read(request->input, &bytes);
    struct recording recording;
    const char *fault = recording_parse(&recording, buffer_span(&bytes));
    buffer_free(&bytes);

    enum status status = STATUS_FAILURE;
    if (error)
        say("cannot read %s: %s. Give the file that `corscope record` saved.", request->input,
            strerror(-error));
    else if (fault)
        say("%s %s.", request->input, fault);
    else
        status = report_on(request, &recording);
    recording_free(&recording);
    return status;
}
