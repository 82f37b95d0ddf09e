#include "cli/debugger/commands.h"

#include "cli/debugger/breakpoints.h"
#include "cli/debugger/inspect_commands.h"
#include "cli/debugger/link.h"
#include "cli/debugger/listing.h"
#include "cli/debugger/running.h"
#include "cli/support/memory.h"

#include <ctype.h>
#include <sys/stat.h>

static enum command_end ending;

static void set_breakpoint(const char *text)
{
    char *file = current_file();
    breakpoints_add(text, file);
    free(file);
}

static void list_breakpoints(const char *nothing)
{
    (void)nothing;
    breakpoints_list();
}

static void go_on(const char *nothing)
{
    (void)nothing;
    ending = run_on() == RUN_ABANDONED ? COMMAND_DETACH : COMMAND_DONE;
}

static void take_steps(enum step_kind kind, const char *count)
{
    size_t left = 1;
    enum run_end end = take_number(count, &left) ? RUN_STOPPED : RUN_INTERRUPTED;
    for (; left && end == RUN_STOPPED; left--)
        end = run_step(kind);
    ending = end == RUN_ABANDONED ? COMMAND_DETACH : COMMAND_DONE;
}

static void next(const char *count)
{
    take_steps(STEP_OVER, count);
}

static void step(const char *count)
{
    take_steps(STEP_INTO, count);
}

static void finish(const char *nothing)
{
    take_steps(STEP_OUT, nothing);
}

static void detach(const char *nothing)
{
    (void)nothing;
    ending = COMMAND_DETACH;
}

static void quit(const char *nothing)
{
    (void)nothing;
    ending = COMMAND_QUIT;
}

static void add_folder(const char *folder)
{
    struct stat status;
    if (stat(folder, &status) == 0 && S_ISDIR(status.st_mode))
        listing_add_folder(folder);
    else
        tell_note("`%s` is no folder that the process's user can enter. Name that of the sources.",
                  folder);
}

static void echo(const char *text)
{
    tell("%s", text);
}

static void help(const char *name);

/* The user may abbreviate a name. The first command that starts with the abbreviation wins. */
static const struct command {
    const char *name;
    const char *takes; /* its arguments, as `help` shows them; empty if none */
    void (*run)(const char *rest);
    const char *summary; /* NULL for an alias of the previous command */
    const char *detail;
} commands[] = {
    {"break", "LOCATION [if CONDITION]", set_breakpoint, "stop at a method or at FILE:LINE",
     "Such as Shop.Cart.Total, Cart.Add(int, string), Cart.cs:42, or 42 in the current file."},
    {"continue", "", go_on, "run until the next stop; Ctrl+C pauses", NULL},
    {"run", "", go_on, NULL, NULL},
    {"catch", "[TYPE] [if CONDITION]", breakpoints_add_catch, "stop where an exception is thrown",
     "Of that type or of one derived from it. `print $exception` shows it."},
    {"delete", "[NUMBERS]", breakpoints_delete, "remove those breakpoints, or all", NULL},
    {"info breakpoints", "", list_breakpoints, "list them", NULL},
    {"next", "[COUNT]", next, "run to the next line, over calls and awaits", NULL},
    {"step", "[COUNT]", step, "the same, but into your own methods", NULL},
    {"frame", "[NUMBER]", inspect_frame, "select a frame, or show the selected one", NULL},
    {"finish", "", finish, "run until the selected frame's method has ended", NULL},
    {"backtrace", "[physical] [COUNT]", inspect_backtrace,
     "the running code, and the methods that await it",
     "`physical` gives the thread's own frames instead, and `logical` undoes --physical. `frame` "
     "goes by the numbers of the last backtrace."},
    {"bt", "[physical] [COUNT]", inspect_backtrace, NULL, NULL},
    {"where", "[physical] [COUNT]", inspect_backtrace, NULL, NULL},
    {"up", "[COUNT]", inspect_caller, "select the caller", NULL},
    {"down", "[COUNT]", inspect_callee, "select the callee", NULL},
    {"thread", "[NUMBER]", inspect_thread, "select a thread, by its number or its id", NULL},
    {"threads", "", inspect_threads, "list them", NULL},
    {"info threads", "", inspect_threads, NULL, NULL},
    {"list", "[LOCATION]", inspect_source, "ten lines of source, and then the next ten", NULL},
    {"directory", "FOLDER", add_folder, "look for sources there too", NULL},
    {"locals", "", inspect_locals, "the frame's local variables", NULL},
    {"info locals", "", inspect_locals, NULL, NULL},
    {"args", "", inspect_arguments, "its arguments, and `this`", NULL},
    {"info args", "", inspect_arguments, NULL, NULL},
    {"print", "EXPRESSION", inspect_expression, "a variable, static, field or element",
     "Such as order.Lines[2].Price, items[i], Shop.Cart.Limit or count > 5. No code is run, so "
     "there "
     "are no calls, getters or arithmetic."},
    {"echo", "[TEXT]", echo, "print it", NULL},
    {"help", "[COMMAND]", help, "this list, or more on one", NULL},
    {"detach", "", detach, "remove the breakpoints, and let the process run on", NULL},
    {"quit", "", quit, "the same, but end a process that was launched", NULL},
    {"exit", "", quit, NULL, NULL},
};

static const char *skip_space(const char *text)
{
    return text + strspn(text, " ");
}

static bool take_name(const char *name, const char **line)
{
    while (*name) {
        size_t size = strcspn(*line, " ");
        if (!size || size > strcspn(name, " ") || strncmp(name, *line, size) != 0)
            return false;
        *line = skip_space(*line + size);
        name = skip_space(name + strcspn(name, " "));
    }
    return true;
}

static const struct command *find(const char *line, const char **rest)
{
    for (const struct command *command = commands; command < commands + COUNT_OF(commands);
         command++) {
        *rest = line;
        if (take_name(command->name, rest))
            return command;
    }
    tell_note("there is no command `%.40s`. `help` lists them.", line);
    return NULL;
}

static void help(const char *name)
{
    const char *rest;
    const struct command *wanted = *name ? find(name, &rest) : NULL;
    while (wanted && !wanted->summary)
        wanted--;
    for (const struct command *command = commands; command < commands + COUNT_OF(commands);
         command++) {
        if (*name ? command != wanted : !command->summary)
            continue;
        tell("%s %-*s %s", command->name, 30 - (int)strlen(command->name), command->takes,
             command->summary);
        if (wanted && command->detail)
            tell("%s", command->detail);
    }
}

enum command_end command_run(const char *line)
{
    const char *rest;
    const struct command *command = find(line, &rest);
    ending = COMMAND_DONE;
    if (!command)
        return ending;
    if (*rest && !*command->takes)
        tell_note("`%s` takes nothing more. Leave out `%.40s`.", command->name, rest);
    else if (!*rest && isupper((unsigned char)*command->takes))
        tell_note("write it as: %s %s", command->name, command->takes);
    else
        command->run(rest);
    return ending;
}
