#include "cli/commands/options.h"

#include "cli/commands/help.h"
#include "cli/support/memory.h"
#include "cli/support/message.h"
#include "shared/base/cursor.h"
#include "shared/naming/name_pattern.h"
#include "shared/naming/near_names.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <strings.h>

static void refuse_option(const struct verb_spec *verb, const char *word)
{
    const char *name = word + strspn(word, "-");
    char *wanted = xformat("--%.*s", (int)strcspn(name, "="), name);
    struct near_names near = {.wanted = wanted};
    bool is_known = false;
    FOR_EACH_OPTION (option, verb) {
        if (!option_is_listed(option))
            continue;
        char *spelling = xformat("--%s", option->name);
        is_known |= name == word + 2 && strcmp(spelling, wanted) == 0;
        near_names_offer(&near, spelling);
        free(spelling);
    }
    struct buffer question = {0};
    near_names_suggest(&near, &question);
    if (is_known)
        say("%s takes no value. See `corscope %s --help`.", wanted, verb->name);
    else
        say("%s has no option `%s`.%s See `corscope %s --help`.", verb->name, word,
            buffer_text(&question), verb->name);
    buffer_free(&question);
    near_names_free(&near);
    free(wanted);
}

int options_next(int argc, char **argv, const struct verb_spec *verb)
{
    struct buffer letters = {0};
    struct option *names = NULL;
    buffer_add_text(&letters, "-:h");
    arrput(names, ((struct option){"help", no_argument, NULL, OPTION_HELP}));
    FOR_EACH_OPTION (option, verb) {
        int argument = option_needs_value(option) ? required_argument
                       : option->value            ? optional_argument
                                                  : no_argument;
        if (option->name)
            arrput(names, ((struct option){option->name, argument, NULL, option->id}));
        if (option_has_letter(option))
            buffer_add_format(&letters, "%c%s", option->id, option->value ? ":" : "");
    }
    arrput(names, (struct option){0});
    const char *word = argv[optind];
    int found = getopt_long(argc, argv, buffer_text(&letters), names, NULL);
    buffer_free(&letters);
    arrfree(names);
    if (found == ':')
        say("%s needs a value. See `corscope %s --help`.", word, verb->name);
    else if (found == OPTION_BAD)
        refuse_option(verb, word);
    else if (found == OPTION_HELP)
        help_print(verb);
    return found == ':' ? OPTION_BAD : found;
}

bool parse_size(const char *text, uint64_t *bytes)
{
    static const char prefixes[] = "KMGT";
    double size;
    if (!take_decimal(&text, &size))
        return false;
    text += *text == ' ';
    const char *prefix = *text ? strchr(prefixes, toupper((unsigned char)*text)) : NULL;
    if (prefix) {
        size *= (double)(UINT64_C(1024) << 10 * (prefix - prefixes));
        text += 1 + (text[1] == 'i');
    }
    *bytes = size < (double)INT64_MAX ? (uint64_t)size : 0;
    return strcasecmp(text, "B") == 0;
}

bool options_time(const char *option, const char *text, uint64_t *ns)
{
    if (parse_time(text, ns))
        return true;
    say("%s takes a time such as 30, 30s, 1m30s, 5min or 00:00:30, not `%s`.", option, text);
    return false;
}

bool options_integer(const char *option, const char *text, uint64_t lowest, uint64_t highest,
                     uint64_t *value)
{
    *value = strtoull(text, NULL, 10);
    if (text[0] && text[strspn(text, "0123456789")] == 0 && *value >= lowest && *value <= highest)
        return true;
    say("%s takes a whole number from %" PRIu64 " to %" PRIu64 ", not `%s`.", option, lowest,
        highest, text);
    return false;
}

bool options_percentage(const char *option, const char *text, unsigned highest, double *share)
{
    const char *rest = text;
    if (take_decimal(&rest, share) && *share <= highest && (!*rest || strcmp(rest, "%") == 0)) {
        *share /= 100;
        return true;
    }
    say("%s takes a percentage from 0%% to %u%%, not `%s`.", option, highest, text);
    return false;
}

bool options_pattern(const char *option, const char *text)
{
    const char *list = strchr(text, '(');
    if (name_is_of_method(text) ||
        (*text && *text != '-' && list != text && (!list || text[strlen(text) - 1] == ')')))
        return true;
    say("%s takes a method such as Shop.Cart.Total, 'Shop.Cart.*' or 'Cart.Add(int, string)', not "
        "`%s`.",
        option, text);
    return false;
}

bool options_text_or_json(const char *text, bool *json)
{
    *json = strcmp(text, "json") == 0;
    if (*json || strcmp(text, "text") == 0)
        return true;
    say("--format takes text or json, not `%s`.", text);
    return false;
}
