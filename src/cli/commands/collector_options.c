#include "cli/commands/collector_options.h"

#include "cli/support/memory.h"
#include "cli/support/message.h"
#include "shared/format/settings.h"

#include <inttypes.h>

static const struct {
    const char *option;
    uint64_t usual;
    uint64_t highest; /* zero unless it takes a rate */
} collectors[OPTION_AFTER_COLLECTORS - OPTION_CPU] = {
    {"--cpu", 100, 100000},
    {"--wall", 50, MAX_WALL_HZ},
    {"--exceptions", 1, 0},
    {"--gc", 1, 0},
    {"--jit", 1, 0},
    {"--locks", 1, 0},
    {"--callbacks", ALL_FAMILIES & ~INTRUSIVE_FAMILIES, 0},
    {"--calls", 0, 0},
    {"--alloc", ALLOC_RANDOM, 0},
    {"--live", LIVE_SAMPLED, 0},
};

static bool take_family(struct span name, uint64_t *families)
{
    struct buffer known = {0};
    bool found = false;
    for (int family = 0; family < FAMILY_COUNT; family++) {
        buffer_add_format(&known, family ? ", %s" : "%s", family_names[family]);
        if (span_is(name, family_names[family])) {
            *families |= UINT64_C(1) << family;
            found = true;
        }
    }
    if (!found)
        say("--callbacks has no family `%.*s`. Give some of these, with commas between: %s.",
            (int)name.size, (const char *)name.data, buffer_text(&known));
    buffer_free(&known);
    return found;
}

static bool take_families(const char *list, uint64_t *families)
{
    for (;; list++) {
        size_t size = strcspn(list, ",");
        if (!take_family((struct span){(const uint8_t *)list, size}, families))
            return false;
        list += size;
        if (!*list)
            return true;
    }
}

static bool take_pattern(struct collector_choice *choice, uint64_t *count)
{
    buffer_add(&choice->patterns, optarg, strlen(optarg) + 1);
    if (++*count <= MAX_CALL_PATTERNS && choice->patterns.size <= MAX_SETTINGS_SIZE / 4)
        return options_pattern("--calls", optarg + (*optarg == '!'));
    say("--calls takes %d patterns and %d bytes at most. Use wildcards.", MAX_CALL_PATTERNS,
        MAX_SETTINGS_SIZE / 4);
    return false;
}

static bool take_word(const char *option, const char *word, uint64_t meaning, uint64_t *value)
{
    *value = meaning;
    if (strcmp(optarg, word) != 0)
        say("%s takes only `%s`, not `%s`. Or give it alone.", option, word, optarg);
    return strcmp(optarg, word) == 0;
}

bool collectors_take_option(struct collector_choice *choice, int option)
{
    size_t index = (size_t)(option - OPTION_CPU);
    uint64_t *value = &choice->values[index];
    if (option == OPTION_CALLS)
        return take_pattern(choice, value);
    if (option == OPTION_ALLOC && optarg)
        return take_word("--alloc", "exact", ALLOC_EXACT, value);
    if (option == OPTION_LIVE && optarg)
        return take_word("--live", "collect", LIVE_COLLECTING, value);
    if (option == OPTION_CALLBACKS && optarg)
        return take_families(optarg, value);
    *value = collectors[index].usual | (option == OPTION_CALLBACKS ? *value : 0);
    return !optarg || !collectors[index].highest ||
           options_integer(collectors[index].option, optarg, 1, collectors[index].highest, value);
}

static bool only_excludes(struct span patterns)
{
    for (struct cursor c = cursor_over(patterns); cursor_more(&c);) {
        if (!span_starts_with(cursor_string(&c), "!"))
            return false;
    }
    return patterns.size;
}

bool collectors_check(const struct collector_choice *choice, bool attaching)
{
    uint64_t families = choice->values[OPTION_CALLBACKS - OPTION_CPU];
    if (only_excludes(buffer_span(&choice->patterns)))
        say("--calls has only exclusions. Add a pattern for what to trace, such as --calls "
            "'Shop.*'.");
    else if (attaching && choice->values[OPTION_ALLOC - OPTION_CPU] == ALLOC_EXACT)
        say("the runtime allows --alloc=exact only from a program's start: launch it with `-- "
            "COMMAND`. In a running process, use --alloc, or `corscope heap` for every object that "
            "is alive.");
    else if (attaching && (families & FAMILY_BIT(TRANSITION)))
        say("the runtime allows --callbacks=transition only from a program's start: launch it with "
            "`-- COMMAND`. In a running process, --cpu or --wall shows the native calls that take "
            "time.");
    else if (attaching && (families & FAMILY_BIT(HEAP_WALK)) && choice->patterns.size)
        say("--calls and --callbacks=heap-walk together would leave a running process without "
            "background GC for good. Record the heap walks first, on their own.");
    else
        return true;
    return false;
}

char *collectors_settings(const struct collector_choice *choice)
{
    /* --live follows what --alloc sees. */
    struct collector_choice all = *choice;
    uint64_t *alloc = &all.values[OPTION_ALLOC - OPTION_CPU];
    uint64_t *live = &all.values[OPTION_LIVE - OPTION_CPU];
    *alloc = *live && !*alloc ? ALLOC_RANDOM : *alloc;
    *live = *live && *alloc == ALLOC_EXACT ? LIVE_EXACT : *live;

    struct buffer settings = {0};
    for (size_t i = 0; i < COUNT_OF(collectors); i++) {
        if (i == OPTION_CALLS - OPTION_CPU && all.values[i])
            settings_add_bytes(&settings, "calls", buffer_span(&all.patterns));
        else if (all.values[i])
            buffer_add_format(&settings, "%s=%" PRIu64 ",", collectors[i].option + 2,
                              all.values[i]);
    }
    if (settings.size == 0)
        buffer_add_format(&settings, "cpu=%" PRIu64 ",", collectors[0].usual);
    return buffer_take(&settings);
}
