/*
 * Describes a verb and its options. The parser, the help, the manual and the completion scripts all
 * read this.
 */
#ifndef CORSCOPE_CLI_COMMANDS_VERB_SPEC_H
#define CORSCOPE_CLI_COMMANDS_VERB_SPEC_H

#include <stdbool.h>
#include <stddef.h>

/*
 * An entry with only `help` is a heading. An entry without `help` is another tool's spelling of an
 * option, which we accept but do not list.
 */
struct option_spec {
    int id; /* a letter is also the short option */
    const char *name;
    const char *value; /* FILE, or [=HZ] if it may be left out; NULL for none */
    const char *help;
    const char *choices; /* the values, with spaces between */
};

struct example {
    const char *arguments;
    const char *purpose;
};

enum { MOST_EXAMPLES = 6 };

struct verb_spec {
    const char *name;
    int (*run)(int argc, char **argv); /* argv[0] is the verb; returns the exit status */
    /* If set, main() calls it first, to write the parts that come from the table of collectors. */
    void (*prepare)(void);
    const char *summary;
    const char *usage; /* what follows the name, a line for each form */
    const char *description;
    const struct option_spec *options; /* ends with an empty one; NULL for none */
    const char *notes;
    const char *operands; /* the words that it takes; NULL for files */
    struct example examples[MOST_EXAMPLES];
};

#define FOR_EACH_EXAMPLE(each, verb)                      \
    for (const struct example *(each) = (verb)->examples; \
         (each) < (verb)->examples + MOST_EXAMPLES && (each)->purpose; (each)++)

#define FOR_EACH_OPTION(option, verb)                          \
    for (const struct option_spec *(option) = (verb)->options; \
         (option) && ((option)->name || (option)->help); (option)++)

static inline bool option_is_listed(const struct option_spec *option)
{
    return option->name && option->help;
}

static inline bool option_has_letter(const struct option_spec *option)
{
    return option->id >= 'a' && option->id <= 'z';
}

static inline bool option_needs_value(const struct option_spec *option)
{
    return option->value && option->value[0] != '[';
}

#endif
