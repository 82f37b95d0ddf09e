#include "cli/commands/command_reference.h"

#include "cli/commands/help.h"
#include "cli/support/message.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/*
 * Help texts mark code with backticks, as Markdown does, and mean every other sign literally. A bar
 * would end a table's cell, even between backticks.
 */
static void put_escaped(const char *text)
{
    bool is_code = false;
    for (; *text; text++) {
        is_code = is_code != (*text == '`');
        if (*text == '|' || (!is_code && strchr("\\*<[", *text)))
            putchar('\\');
        putchar(*text);
    }
}

static void put_paragraph(const char *text)
{
    putchar('\n');
    put_escaped(text);
    putchar('\n');
}

static void put_usage(const struct verb_spec *verb)
{
    puts("\n```text");
    const char *form = verb->usage;
    do {
        int length = (int)strcspn(form, "\n");
        printf("corscope %s%s%.*s\n", verb->name, length ? " " : "", length, form);
        form += length;
    } while (*form++);
    puts("```");
}

/* Each heading among the options starts a new table. */
static void put_options(const struct verb_spec *verb)
{
    FOR_EACH_OPTION (option, verb) {
        if (!option->name || option == verb->options)
            printf("\n| %s | Meaning |\n|---|---|\n", option->name ? "Option" : option->help);
        if (!option_is_listed(option))
            continue;
        char *spelling = help_spelling(option);
        fputs("| `", stdout);
        for (const char *sign = spelling; *sign; sign++)
            printf("%s%c", *sign == '|' ? "\\" : "", *sign);
        free(spelling);
        fputs("` | ", stdout);
        put_escaped(option->help);
        puts(" |");
    }
}

static void put_verb(const struct verb_spec *verb)
{
    printf("\n## %s\n", verb->name);
    put_usage(verb);
    put_paragraph(verb->description);
    put_options(verb);
    /* Notes that start with an indent are laid out in columns. */
    if (verb->notes && verb->notes[0] == ' ')
        printf("\n```text\n%s\n```\n", verb->notes);
    else if (verb->notes)
        put_paragraph(verb->notes);
    puts("\n```sh");
    FOR_EACH_EXAMPLE (example, verb)
        printf("# %s\ncorscope %s%s%s\n", example->purpose, verb->name,
               *example->arguments ? " " : "", example->arguments);
    puts("```");
}

void command_reference_print(const struct verb_spec *const *all_verbs)
{
    puts("# Command reference\n\n"
         "<!-- `corscope manual --format markdown` writes this page. Do not edit it. -->\n\n"
         "This page lists every verb and option. `corscope VERB --help` prints the same text.\n\n"
         "| Verb | What it does |\n|---|---|");
    for (const struct verb_spec *const *verb = all_verbs; *verb; verb++) {
        printf("| [`%s`](#%s) | ", (*verb)->name, (*verb)->name);
        put_escaped((*verb)->summary);
        puts(" |");
    }
    for (const struct verb_spec *const *verb = all_verbs; *verb; verb++)
        put_verb(*verb);
    printf("\n## Exit status\n\n| Status | Meaning |\n|---|---|\n"
           "| %d | The command succeeded |\n"
           "| %d | `diff --fail-over` found a regression |\n"
           "| %d | The command line was wrong |\n"
           "| %d | Anything else failed |\n\n"
           "A verb that launches a program exits with that program's status. If a signal ended\n"
           "the program, the status is 128 plus the signal's number.\n",
           STATUS_OK, STATUS_REGRESSION, STATUS_USAGE, STATUS_FAILURE);
}
