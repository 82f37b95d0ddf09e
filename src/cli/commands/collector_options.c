#include "cli/commands/collector_options.h"

#include "cli/support/memory.h"
#include "cli/support/message.h"
#include "shared/format/settings.h"

#include <inttypes.h>
#include <strings.h>

static size_t index_of(const struct collector_descriptor *descriptor)
{
    return (size_t)(descriptor - collector_descriptors);
}

static uint64_t usual_setting(const struct collector_descriptor *descriptor)
{
    return descriptor->option.usual ? descriptor->option.usual : 1;
}

void collectors_expand_options(const struct option_spec *own, struct option_spec *all)
{
    struct descriptor_list descriptors = descriptors_in_order(OPTION_ORDER);
    for (; own->name || own->help; own++) {
        if (own->id != OPTION_FIRST_COLLECTOR) {
            *all++ = *own;
            continue;
        }
        for (size_t i = 0; i < DESCRIPTOR_COUNT; i++) {
            const struct collector_descriptor *descriptor = descriptors.all[i];
            struct collector_option option = descriptor->option;
            int id = OPTION_FIRST_COLLECTOR + (int)index_of(descriptor);
            if (option.help)
                *all++ = (struct option_spec){id, descriptor->name, option.value, option.help,
                                              option.word};
            if (descriptor == DESCRIPTOR_OF(cpu))
                *all++ = (struct option_spec){
                    OPTION_KERNEL, "kernel", NULL,
                    .help =
                        "--cpu with the kernel's own frames, where the process may sample them"};
        }
    }
    *all = (struct option_spec){0};
}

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

static bool take_one_of(const struct collector_descriptor *descriptor, uint64_t *value)
{
    struct buffer known = {0};
    uint64_t found = 0;
    uint64_t number = 1;
    for (const char *word = descriptor->option.word; *word; word += *word == ' ', number++) {
        size_t size = strcspn(word, " ");
        buffer_add_format(&known, "%s%.*s",
                          number == 1  ? ""
                          : word[size] ? ", "
                                       : " or ",
                          (int)size, word);
        found = strlen(optarg) == size && strncasecmp(optarg, word, size) == 0 ? number : found;
        word += size;
    }
    bool is_second = found && *value && *value != found;
    if (!found)
        say("--%s takes %s, not `%s`.", descriptor->name, buffer_text(&known), optarg);
    else if (is_second)
        say("--%s takes one value. Record again for `%s`.", descriptor->name, optarg);
    buffer_free(&known);
    *value = found;
    return found && !is_second;
}

static bool take_word(const struct collector_descriptor *descriptor, uint64_t *value)
{
    const char *word = descriptor->option.word;
    if (!descriptor->option.word_setting)
        return take_one_of(descriptor, value);
    *value = descriptor->option.word_setting;
    if (strcmp(optarg, word) != 0)
        say("--%s takes only `%s`, not `%s`. Or give it alone.", descriptor->name, word, optarg);
    return strcmp(optarg, word) == 0;
}

static bool take_number(const struct collector_descriptor *descriptor, uint64_t *value)
{
    char *spelling = xformat("--%s", descriptor->name);
    bool is_valid = options_integer(spelling, optarg, 1, descriptor->option.highest, value);
    free(spelling);
    return is_valid;
}

bool collectors_take_option(struct collector_choice *choice, int option)
{
    if (option == OPTION_KERNEL) {
        choice->has_kernel_frames = true;
        return true;
    }
    const struct collector_descriptor *descriptor =
        &collector_descriptors[option - OPTION_FIRST_COLLECTOR];
    uint64_t *value = &choice->values[index_of(descriptor)];
    bool is_callbacks = descriptor == DESCRIPTOR_OF(callbacks);
    if (!optarg) {
        *value = usual_setting(descriptor) | (is_callbacks ? *value : 0);
        return true;
    }
    if (descriptor == DESCRIPTOR_OF(calls))
        return take_pattern(choice, value);
    if (is_callbacks)
        return take_families(optarg, value);
    return descriptor->option.word ? take_word(descriptor, value) : take_number(descriptor, value);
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
    uint64_t families = choice->values[DESCRIPTOR_INDEX_callbacks];
    if (only_excludes(buffer_span(&choice->patterns)))
        say("--calls has only exclusions. Add a pattern for what to trace, such as --calls "
            "'Shop.*'.");
    else if (attaching && choice->values[DESCRIPTOR_INDEX_alloc] == ALLOC_EXACT)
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
    struct collector_choice all = *choice;
    for (size_t i = 0; i < DESCRIPTOR_COUNT; i++) {
        const struct collector_descriptor *base = collector_descriptors[i].builds_on;
        if (all.values[i] && base && !all.values[index_of(base)])
            all.values[index_of(base)] = usual_setting(base);
    }
    if (all.has_kernel_frames && !all.values[DESCRIPTOR_INDEX_cpu])
        all.values[DESCRIPTOR_INDEX_cpu] = usual_setting(DESCRIPTOR_OF(cpu));
    /* --live follows the objects that --alloc sees. */
    if (all.values[DESCRIPTOR_INDEX_live] && all.values[DESCRIPTOR_INDEX_alloc] == ALLOC_EXACT)
        all.values[DESCRIPTOR_INDEX_live] = LIVE_EXACT;

    struct buffer settings = {0};
    struct descriptor_list descriptors = descriptors_in_order(SETTING_ORDER);
    for (size_t i = 0; i < DESCRIPTOR_COUNT; i++) {
        const struct collector_descriptor *descriptor = descriptors.all[i];
        uint64_t value = all.values[index_of(descriptor)];
        if (value && descriptor == DESCRIPTOR_OF(calls))
            settings_add_bytes(&settings, descriptor->name, buffer_span(&all.patterns));
        else if (value)
            buffer_add_format(&settings, "%s=%" PRIu64 ",", descriptor->name, value);
    }
    if (all.has_kernel_frames)
        buffer_add_text(&settings, KERNEL_FRAMES_SETTING "=1,");
    if (settings.size == 0)
        buffer_add_format(&settings, "cpu=%" PRIu64 ",", usual_setting(DESCRIPTOR_OF(cpu)));
    return buffer_take(&settings);
}
