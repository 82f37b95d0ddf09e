#include "cli/debugger/inspect_commands.h"

#include "cli/analysis/stack_links.h"
#include "cli/debugger/backtrace.h"
#include "cli/debugger/debuggee.h"
#include "cli/debugger/expressions.h"
#include "cli/debugger/link.h"
#include "cli/debugger/listing.h"
#include "cli/debugger/locations.h"
#include "cli/debugger/remote_memory.h"
#include "cli/debugger/selection.h"
#include "cli/export/values.h"
#include "cli/support/literal.h"
#include "cli/support/memory.h"
#include "cli/target/process.h"
#include "shared/base/path.h"
#include "shared/image/pdb_lines.h"

#include <ctype.h>

enum { LINES_LISTED = 10 };

bool take_number(const char *text, size_t *number)
{
    char *end;
    unsigned long value = strtoul(text, &end, 10);
    if (*text && (!isdigit((unsigned char)*text) || *end)) {
        tell_note("`%s` is no number. `help` has what each command takes.", text);
        return false;
    }
    *number = *text ? value : *number;
    return true;
}

static void add_arguments(const struct frame *frame, struct buffer *out)
{
    static const struct value_limits brief = {.max_string = 40};
    struct variable *variables = variables_of(frame);
    const char *before = "";
    buffer_add_text(out, " (");
    for (size_t i = 0; i < arrlenu(variables); i++) {
        if (variables[i].part != PART_ARGUMENT)
            continue;
        buffer_add_format(out, "%s%s = ", before, variables[i].name);
        variable_add_text(&variables[i], brief, out);
        before = ", ";
    }
    buffer_add_text(out, ")");
    variables_free(variables);
}

/* We omit a framework frame's arguments, which would bury the user's. `args` shows them. */
static char *frame_text(const struct frame *frame, bool with_arguments)
{
    if (!frame)
        return xstrdup("[no managed frames found]");
    struct buffer text = {0};
    struct buffer file = {0};
    frame_add_name(frame, &text);
    if (with_arguments && !assembly_is_framework(frame->assembly))
        add_arguments(frame, &text);
    pdb_document_name(&frame->assembly->pdb.tables, frame->point.document, &file);
    if (frame->point.line)
        buffer_add_format(&text, " at %s:%u", path_base(buffer_text(&file)), frame->point.line);
    else
        buffer_add_format(&text, " in %s", frame->assembly->name);
    buffer_free(&file);
    return buffer_take(&text);
}

void inspect_stop(const char *heading, bool with_thread)
{
    const struct frame *frame = selected_frame();
    char *text = frame_text(frame, true);
    if (with_thread)
        tell("%s%s on thread %u", heading, text, thread_number(selection.thread));
    else
        tell("%s%s", heading, text);
    if (frame && frame->point.line)
        listing_print(frame->assembly, frame->point.document, frame->point.line, 1, false);
    free(text);
}

static bool has_frame(void)
{
    if (!selected_frame())
        tell_note(selection.thread
                      ? "no managed frames were found on this thread. `threads` lists the others."
                      : "nothing has run yet. `break` and `continue`, or `step` into Main.");
    return selected_frame();
}

/* Takes the name of a form, which the user may shorten, or write as an option. */
static bool take_form(const char *word, bool *is_physical)
{
    const char *name = word + strspn(word, "-");
    bool asks_physical = strncmp(name, "physical", strlen(name)) == 0;
    if (!*name || (!asks_physical && strncmp(name, "logical", strlen(name)) != 0))
        return false;
    *is_physical = asks_physical;
    return true;
}

static bool take_backtrace_words(const char *text, bool *is_physical, size_t *most)
{
    char *words = xstrdup(text);
    char *rest = words;
    bool is_sound = true;
    for (char *word; is_sound && (word = strsep(&rest, " "));) {
        if (isdigit((unsigned char)*word))
            is_sound = take_number(word, most);
        else if (*word && !(is_sound = take_form(word, is_physical)))
            tell_note("`%.40s` is no number, nor `physical` or `logical`.", word);
    }
    free(words);
    return is_sound;
}

void inspect_backtrace(const char *words)
{
    size_t most = SIZE_MAX;
    bool is_physical = debuggee.is_physical;
    if (!take_backtrace_words(words, &is_physical, &most) || !has_frame())
        return;
    selection_set_form(is_physical);
    size_t count = arrlenu(selection.frames) + selection.is_caller_unknown;
    for (size_t i = 0; i < count && i < most; i++) {
        char *text = i < arrlenu(selection.frames) ? frame_text(&selection.frames[i], true)
                                                   : xstrdup(CALLER_UNKNOWN);
        tell("#%-2zu %s", i, text);
        free(text);
    }
    if (most < count)
        tell("and %zu more", count - most);
}

static void select_frame(size_t index)
{
    if (!has_frame())
        return;
    if (index == arrlenu(selection.frames) && selection.is_caller_unknown) {
        tell_note("no method is known to await frame %zu. `backtrace physical` shows what ran it.",
                  index - 1);
        return;
    }
    if (index >= arrlenu(selection.frames)) {
        tell_note("there is no such frame. They go from 0 to %zu, and this is %zu.",
                  arrlenu(selection.frames) - 1, selection.frame_index);
        return;
    }
    selection_set_frame(index);
    char *heading = xformat("#%-2zu ", index);
    inspect_stop(heading, false);
    free(heading);
}

void inspect_frame(const char *number)
{
    size_t index = selection.frame_index;
    if (take_number(number, &index))
        select_frame(index);
}

void inspect_caller(const char *count)
{
    size_t steps = 1;
    if (take_number(count, &steps))
        select_frame(steps > INT32_MAX ? SIZE_MAX : selection.frame_index + steps);
}

void inspect_callee(const char *count)
{
    size_t steps = 1;
    if (take_number(count, &steps))
        select_frame(steps > selection.frame_index ? SIZE_MAX : selection.frame_index - steps);
}

/* Prefer the managed thread's name, since the kernel truncates its own at 15 bytes. */
static char *name_of(ICorDebugThread *thread)
{
    OWNED ICorDebugValue *object = NULL;
    HRESULT status = COM(Thread, GetObject, thread, &object);
    struct variable variable = variable_from(status, object);
    struct value name = variable.value;
    const struct field *field = variable.reach == REACHED &&
                                        value_resolve(&name, &remote_memory) == REACHED &&
                                        name.type.layout
                                    ? layout_field(name.type.layout, span_of_string("_name"))
                                    : NULL;
    struct buffer text = {0};
    variable.value = field ? value_field(name, field) : name;
    if (field && pointer_at(variable.value.at)) {
        variable_add_text(&variable, (struct value_limits){.max_string = 60}, &text);
        return buffer_take(&text);
    }
    char *own = process_thread_name(debuggee.pid, (pid_t)thread_id(thread));
    literal_add_quoted(span_of_string(own), &text);
    free(own);
    return buffer_take(&text);
}

void inspect_threads(const char *nothing)
{
    (void)nothing;
    ICorDebugThread **threads = threads_list();
    for (size_t i = 0; i < arrlenu(threads); i++) {
        struct frame *frames = backtrace_of(threads[i]);
        size_t users = frames_find_users(frames, 0);
        char *name = name_of(threads[i]);
        char *where = frame_text(users < arrlenu(frames) ? frames + users : frames, false);
        tell("%c %-3u tid %-7u %-20s %s", threads[i] == selection.thread ? '*' : ' ',
             thread_number(threads[i]), thread_id(threads[i]), name, where);
        free(name);
        free(where);
        frames_free(frames);
    }
    threads_free(threads);
}

void inspect_thread(const char *number)
{
    size_t wanted = selection.thread ? thread_number(selection.thread) : 1;
    if (!take_number(number, &wanted))
        return;
    ICorDebugThread **threads = threads_list();
    ICorDebugThread *found = NULL;
    for (size_t i = 0; i < arrlenu(threads); i++) {
        if (thread_number(threads[i]) == wanted || (!found && thread_id(threads[i]) == wanted))
            found = threads[i];
    }
    if (found && (*number || !selection.thread))
        selection_set_thread(found);
    if (found) {
        char *name = name_of(found);
        char *heading = xformat("Thread %u %s, ", thread_number(found), name);
        inspect_stop(heading, false);
        free(heading);
        free(name);
    } else {
        tell_note("no thread has the number or the id %zu. `threads` lists them.", wanted);
    }
    threads_free(threads);
}

/* Warns only once for each stop. */
static void warn_if_optimised(void)
{
    const struct frame *frame = selected_frame();
    if (!frame || !frame->assembly->is_optimised || selection.was_warned)
        return;
    selection.was_warned = true;
    tell_note("%s is optimised, so a variable may be gone or out of date. `corscope watch` shows "
              "true values.",
              frame->assembly->name);
}

static void print_variables(bool locals)
{
    static const struct value_limits limits = {.depth = 2, .max_string = 256, .max_items = 32};
    if (!has_frame())
        return;
    const struct assembly *assembly = selected_frame()->assembly;
    struct variable *variables = variables_of(selected_frame());
    size_t shown = 0;
    for (size_t i = 0; i < arrlenu(variables); i++) {
        if ((variables[i].part == PART_LOCAL) != locals)
            continue;
        struct buffer text = {0};
        variable_add_text(&variables[i], limits, &text);
        tell("%s = %s", variables[i].name, buffer_text(&text));
        buffer_free(&text);
        shown++;
    }
    if (locals && !assembly_is_users(assembly))
        tell_note("%s has no PDB, so its locals have no names. `args` needs none.", assembly->name);
    else if (!shown)
        tell(locals ? "No locals" : "No arguments");
    warn_if_optimised();
    variables_free(variables);
}

void inspect_locals(const char *nothing)
{
    (void)nothing;
    print_variables(true);
}

void inspect_arguments(const char *nothing)
{
    (void)nothing;
    print_variables(false);
}

void inspect_expression(const char *expression)
{
    if (expression_print(expression, (struct scope){selection.thread, selected_frame()}))
        warn_if_optimised();
}

char *current_file(void)
{
    struct buffer path = {0};
    if (!selection.listed_assembly)
        return NULL;
    pdb_document_name(&selection.listed_assembly->pdb.tables, selection.listed_document, &path);
    return buffer_take(&path);
}

/* Unlike `break`, `list` accepts a line that has no code. */
static bool find_listed(const struct location *location)
{
    struct site site = {0};
    for (size_t i = 0; location->file && i < arrlenu(assemblies) && !site.point.document; i++)
        site = (struct site){
            assemblies[i],
            0,
            {.document = pdb_find_document(&assemblies[i]->pdb.tables, location->file, 0),
             .line = location->line}};
    struct site *sites = location->file ? NULL : location_find_everywhere(location);
    for (size_t i = arrlenu(sites); i-- > 0;)
        site = sites[i].point.line ? sites[i] : site;
    struct buffer why = {0};
    if (site.point.document)
        selection_list_around(site.assembly, site.point);
    else if (sites)
        buffer_add_format(&why, "%s has no PDB, so it has no lines.", sites->assembly->name);
    else
        location_explain_absence(location, &why);
    if (why.size)
        tell_note("%s", buffer_text(&why));
    buffer_free(&why);
    arrfree(sites);
    return site.point.document;
}

void inspect_source(const char *text)
{
    struct location location = {0};
    char *file = current_file();
    bool is_found =
        *text ? location_parse(&location, text, file) && find_listed(&location) : file != NULL;
    if (is_found)
        selection.next_line += listing_print(selection.listed_assembly, selection.listed_document,
                                             selection.next_line, LINES_LISTED, true);
    else if (!*text)
        tell_note("this frame has no lines, which need a PDB. Name a place: list Cart.cs:42.");
    location_free(&location);
    free(file);
}

char *exception_text(ICorDebugThread *thread)
{
    struct buffer encoded = {0};
    struct buffer text = {0};
    encode_exception(&(struct encoder){.source = &remote_memory, .out = &encoded},
                     exception_of(thread));
    struct cursor c = cursor_over(buffer_span(&encoded));
    buffer_add_span(&text, cursor_block(&c));
    if (cursor_more(&c) && *c.at != VALUE_NULL) {
        buffer_add_text(&text, ": ");
        value_add_text(&c, &text);
    }
    buffer_free(&encoded);
    return buffer_take(&text);
}
