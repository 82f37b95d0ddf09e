#include "cli/commands/help.h"

#include "cli/support/memory.h"

#include <stdio.h>
#include <string.h>

enum { INDENT = 23, WIDTH = 92 };

char *help_spelling(const struct option_spec *option)
{
    char letter[] = {'-', (char)option->id, ',', ' ', 0};
    return xformat("%s--%s%s%s", option_has_letter(option) ? letter : "", option->name,
                   option_needs_value(option) ? " " : "", option->value ? option->value : "");
}

static void print_option(const struct option_spec *option)
{
    char *spelling = help_spelling(option);
    int column = printf("  %-*s", INDENT - 3, spelling);
    free(spelling);
    for (const char *word = option->help; *word; word += strspn(word, " ")) {
        int length = (int)strcspn(word, " ");
        if (column + 1 + length > WIDTH)
            column = printf("\n%*s", INDENT - 1, "") - 1;
        column += printf(" %.*s", length, word);
        word += length;
    }
    putchar('\n');
}

void help_print(const struct verb_spec *verb)
{
    const char *form = verb->usage;
    do {
        int length = (int)strcspn(form, "\n");
        printf("%-6s corscope %s%s%.*s\n", form == verb->usage ? "Usage:" : "", verb->name,
               length ? " " : "", length, form);
        form += length;
    } while (*form++);
    printf("\n%s\n", verb->description);
    FOR_EACH_OPTION (option, verb) {
        if (!option->name || option == verb->options)
            putchar('\n');
        if (!option->name)
            puts(option->help);
        else if (option->help)
            print_option(option);
    }
    if (verb->notes)
        printf("\n%s\n", verb->notes);
    puts("\nExamples");
    FOR_EACH_EXAMPLE (example, verb)
        printf("  corscope %s%s%s\n      %s\n", verb->name, *example->arguments ? " " : "",
               example->arguments, example->purpose);
}
