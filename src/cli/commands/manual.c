/* The `manual` verb, and the man page in roff. */
#include "cli/commands/command_reference.h"
#include "cli/commands/help.h"
#include "cli/commands/options.h"
#include "cli/commands/verbs.h"
#include "cli/support/message.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { FORMAT = 256 };

/* Roff would turn hyphens and quotes into signs that a shell does not know. */
static void put_escaped(const char *text, const char *line_break)
{
    fputs("\\&", stdout);
    for (; *text; text++) {
        if (*text == '\n')
            printf("%s\\&", line_break);
        else if (*text == '-')
            fputs("\\-", stdout);
        else if (*text == '\'')
            fputs("\\(aq", stdout);
        else if (*text == '\\')
            fputs("\\e", stdout);
        else
            putchar(*text);
    }
}

static void put_paragraph(const char *before, const char *text, const char *line_break)
{
    fputs(before, stdout);
    put_escaped(text, line_break);
    putchar('\n');
}

static void put_verb(const struct verb_spec *verb)
{
    char next_form[64];
    snprintf(next_form, sizeof(next_form), "\n.br\n\\fBcorscope %s\\fR ", verb->name);
    printf(".SS %s\n\\fBcorscope %s\\fR ", verb->name, verb->name);
    put_paragraph("", verb->usage, next_form);
    put_paragraph(".PP\n", verb->description, "\n");
    FOR_EACH_OPTION (option, verb) {
        if (!option->name) {
            put_paragraph(".PP\n.I\n", option->help, "\n");
        } else if (option->help) {
            char *spelling = help_spelling(option);
            put_paragraph(".TP\n.B\n", spelling, "\n");
            put_paragraph("", option->help, "\n");
            free(spelling);
        }
    }
    if (verb->notes)
        put_paragraph(".PP\n", verb->notes, verb->notes[0] == ' ' ? "\n.br\n" : "\n");
    puts(".PP\n.I Examples");
    FOR_EACH_EXAMPLE (example, verb) {
        printf(".TP\ncorscope %s ", verb->name);
        put_paragraph("", example->arguments, "\n");
        put_paragraph("", example->purpose, "\n");
    }
}

static void put_man_page(void)
{
    puts(
        ".TH CORSCOPE 1 \"\" \"corscope " CORSCOPE_VERSION "\"\n.nh\n.ad l\n"
        ".SH NAME\ncorscope \\- show where a .NET program spends its time and memory\n"
        ".SH SYNOPSIS\n.B corscope\nVERB [OPTIONS]\n.SH DESCRIPTION\n"
        "corscope attaches to a running .NET process, without root or a restart, or launches one.");
    for (const struct verb_spec *const *verb = verbs; *verb; verb++) {
        printf(".TP 12\n.B %s\n", (*verb)->name);
        put_paragraph("", (*verb)->summary, "\n");
    }
    puts(".SH VERBS");
    for (const struct verb_spec *const *verb = verbs; *verb; verb++)
        put_verb(*verb);
    printf(
        ".SH EXIT STATUS\n%d for success, %d for a gate that failed, %d for a bad command line and "
        "%d for any other failure.\nA verb that launches a command exits with its status.\n",
        STATUS_OK, STATUS_REGRESSION, STATUS_USAGE, STATUS_FAILURE);
}

static int verb_manual(int argc, char **argv)
{
    bool is_markdown = false;
    int option;
    while ((option = options_next(argc, argv, &manual_spec)) == FORMAT) {
        is_markdown = strcmp(optarg, "markdown") == 0;
        if (!is_markdown && strcmp(optarg, "man") != 0) {
            say("--format takes man or markdown, not `%s`.", optarg);
            return STATUS_USAGE;
        }
    }
    if (option == OPTION_POSITIONAL)
        say("manual takes no arguments. For one verb, see `corscope %s --help`.", optarg);
    if (option != OPTION_END)
        return option == OPTION_HELP ? STATUS_OK : STATUS_USAGE;
    if (is_markdown)
        command_reference_print(verbs);
    else
        put_man_page();
    return STATUS_OK;
}

static const struct option_spec option_specs[] = {
    {FORMAT, "format", "FORMAT", .help = "man, or markdown for the command reference in the docs",
     .choices = "man markdown"},
    {0},
};

const struct verb_spec manual_spec = {
    .name = "manual",
    .run = verb_manual,
    .summary = "print the man page",
    .usage = "[--format man|markdown]",
    .description = "Prints the source of the man page. `make install` installs it too.",
    .options = option_specs,
    .operands = "",
    .examples = {{"| man -l -", "read it without installing it"}},
};
