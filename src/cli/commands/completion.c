/* Completion scripts. Each offers verbs, options, their values, process ids and files. */
#include "cli/commands/options.h"
#include "cli/commands/verbs.h"
#include "cli/support/message.h"
#include "shared/base/cursor.h"

#include <stdio.h>

/* The first column of `ps`, without its heading. */
#define LIST_PIDS "corscope ps 2>/dev/null | sed -n \"s/^ *\\([0-9][0-9]*\\) .*/\\1/p\""

static bool takes(const struct option_spec *option, const char *value)
{
    return option->value && strcmp(option->value, value) == 0;
}

/*
 * Prints a description's first clause for use inside single quotes, with a backslash before each
 * character in `special`.
 */
static void put_brief(const char *text, const char *special)
{
    for (; *text && !(strchr(":;.", *text) && text[1] == ' ') && strncmp(text, " (", 2) != 0;
         text++) {
        if (*text == '\'')
            fputs("'\\''", stdout);
        else
            printf("%s%c", strchr(special, *text) ? "\\" : "", *text);
    }
}

static void put_bash_verb(const struct verb_spec *verb)
{
    printf("    %s)\n        case $previous in\n", verb->name);
    FOR_EACH_OPTION (option, verb) {
        if (!option_is_listed(option) || !option_needs_value(option) || takes(option, "FILE"))
            continue;
        printf("        --%s", option->name);
        if (option_has_letter(option))
            printf(" | -%c", option->id);
        printf(") words=\"%s\" ;;\n", takes(option, "PID") ? "$(" LIST_PIDS ")"
                                      : option->choices    ? option->choices
                                                           : "");
    }
    fputs("        *)\n            if [[ $current == -* ]]; then words='--help", stdout);
    FOR_EACH_OPTION (option, verb) {
        if (option_is_listed(option))
            printf(" --%s", option->name);
    }
    if (verb->operands)
        printf("'; else words='%s'; fi ;;\n", verb->operands);
    else
        puts("'; else compopt -o default 2>/dev/null; fi ;;");
    puts("        esac ;;");
}

static void put_bash(void)
{
    puts("_corscope() {\n"
         "    local current=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD-1]} words=\n"
         "    # Bash makes a word of the sign in --view=cpu.\n"
         "    [[ $previous == = ]] && previous=${COMP_WORDS[COMP_CWORD-2]}\n"
         "    [[ $current == = ]] && current=\n"
         "    if [[ \" ${COMP_WORDS[*]:0:COMP_CWORD} \" == *' -- '* ]]; then\n"
         "        compopt -o bashdefault -o default 2>/dev/null\n"
         "        return\n"
         "    fi\n"
         "    case $( ((COMP_CWORD > 1)) && echo \"${COMP_WORDS[1]}\") in");
    for (const struct verb_spec *const *verb = verbs; *verb; verb++)
        put_bash_verb(*verb);
    fputs("    '' | help) words='", stdout);
    for (const struct verb_spec *const *verb = verbs; *verb; verb++)
        printf("%s ", (*verb)->name);
    puts("--help --version' ;;\n    esac\n"
         "    mapfile -t COMPREPLY < <(compgen -W \"$words\" -- \"$current\")\n"
         "}\ncomplete -F _corscope corscope");
}

static void put_zsh_option(const struct option_spec *option, const char *spelling)
{
    printf(" \\\n        '*%s[", spelling);
    put_brief(option->help, "[]");
    putchar(']');
    if (option->value)
        printf("%s:%s:", option_needs_value(option) ? "" : ":", option->name);
    if (option->choices)
        printf("(%s)", option->choices);
    else if (option->value)
        fputs(takes(option, "FILE")  ? "_files"
              : takes(option, "PID") ? "_corscope_pids"
                                     : " ",
              stdout);
    putchar('\'');
}

static void put_zsh(void)
{
    puts("#compdef corscope\n"
         "_corscope_pids() { compadd -- $(" LIST_PIDS ") }\n"
         "_corscope() {\n    local -a verbs=(");
    for (const struct verb_spec *const *verb = verbs; *verb; verb++) {
        printf("        '%s:", (*verb)->name);
        put_brief((*verb)->summary, "");
        puts("'");
    }
    puts("    )\n    ((CURRENT == 2)) && { _describe verb verbs; return }\n"
         "    shift words\n    ((CURRENT--))\n    case $words[1] in");
    for (const struct verb_spec *const *verb = verbs; *verb; verb++) {
        printf("    %s) _arguments -S '--help[options and examples]'", (*verb)->name);
        FOR_EACH_OPTION (option, *verb) {
            char spelling[64];
            if (!option_is_listed(option))
                continue;
            snprintf(spelling, sizeof(spelling), "--%s%s", option->name,
                     option_needs_value(option) ? "="
                     : option->value            ? "=-"
                                                : "");
            put_zsh_option(option, spelling);
            if (option_has_letter(option))
                put_zsh_option(option, (char[]){'-', (char)option->id, 0});
        }
        if ((*verb)->operands)
            printf(" ':word:(%s)' ;;\n", (*verb)->operands);
        else
            puts(" '*:file:_files' ;;");
    }
    puts(
        "    esac\n}\n"
        "if [[ $funcstack[1] == _corscope ]]; then _corscope; else compdef _corscope corscope; fi");
}

static void put_fish_option(const struct verb_spec *verb, const struct option_spec *option)
{
    printf("complete -c corscope -n '__corscope_verb %s' -l %s", verb->name, option->name);
    if (option_has_letter(option))
        printf(" -s %c", option->id);
    if (option_needs_value(option))
        fputs(takes(option, "FILE") ? " -r" : " -x", stdout);
    if (option->choices || takes(option, "PID"))
        printf(" -a '%s'", option->choices ? option->choices : "(" LIST_PIDS ")");
    fputs(" -d '", stdout);
    put_brief(option->help, "");
    puts("'");
}

static void put_fish(void)
{
    puts("function __corscope_verb\n    set -l words (commandline -opc)\n"
         "    test \"$words[2]\" = \"$argv[1]\"; and not contains -- -- $words\nend");
    for (const struct verb_spec *const *verb = verbs; *verb; verb++) {
        printf("complete -c corscope -n __corscope_verb -f -a %s -d '", (*verb)->name);
        put_brief((*verb)->summary, "");
        puts("'");
        if ((*verb)->operands)
            printf("complete -c corscope -n '__corscope_verb %s' -f -a '%s'\n", (*verb)->name,
                   (*verb)->operands);
        FOR_EACH_OPTION (option, *verb) {
            if (option_is_listed(option))
                put_fish_option(*verb, option);
        }
    }
    puts("complete -c corscope -l help -d 'options and examples'");
}

static int verb_completion(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*put)(void);
    } shells[] = {{"bash", put_bash}, {"zsh", put_zsh}, {"fish", put_fish}};
    int option = options_next(argc, argv, &completion_spec);
    if (option == OPTION_HELP || option == OPTION_BAD)
        return option == OPTION_HELP ? STATUS_OK : STATUS_USAGE;
    for (size_t i = 0; i < COUNT_OF(shells) && argc == 2; i++) {
        if (strcmp(argv[1], shells[i].name) == 0) {
            shells[i].put();
            return STATUS_OK;
        }
    }
    say("completion takes one shell's name: bash, zsh or fish.");
    return STATUS_USAGE;
}

const struct verb_spec completion_spec = {
    .name = "completion",
    .run = verb_completion,
    .summary = "print a completion script for a shell",
    .usage = "(bash | zsh | fish)",
    .description = "Prints a script that completes verbs, options, their values and process ids.\n"
                   "`make install` installs all three.",
    .operands = "bash zsh fish",
    .examples = {{"bash >> ~/.bash_completion", "for bash"},
                 {"zsh > $fpath[1]/_corscope", "for zsh"},
                 {"fish > ~/.config/fish/completions/corscope.fish", "for fish"}},
};
