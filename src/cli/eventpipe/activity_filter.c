#include "cli/eventpipe/activity_filter.h"

#include "cli/eventpipe/activities.h"
#include "cli/eventpipe/payload_text.h"
#include "cli/support/memory.h"
#include "cli/support/message.h"
#include "shared/base/pattern.h"

enum { MAX_LISTED_SIZE = 400 };

struct search {
    const char *const *patterns;
    const struct recording *recording;
    struct time_filter *filter;
    struct activities activities;
    struct payload payload;
    struct buffer text;
    struct idmap listed;
    struct buffer others;
};

static bool has_value(struct search *search, char *term)
{
    const char *field = strsep(&term, "=");
    const struct payload_value *value = payload_member(search->payload.values, field);
    if (!value || !term)
        return false;
    if (value->form == PAYLOAD_UTF16 || value->form == PAYLOAD_UTF8)
        return wildcard_matches(term, value_text(&search->payload, value));
    buffer_truncate(&search->text, 0);
    payload_add_value(value, &search->text);
    return wildcard_matches(term, buffer_text(&search->text));
}

/* Returns the text up to the next unquoted space, without its quotes, or NULL at the end. */
static char *take_term(char **rest)
{
    char *term = *rest += strspn(*rest, " ");
    char *out = term;
    for (bool quoted = false; **rest && (quoted || **rest != ' '); ++*rest) {
        quoted ^= **rest == '"';
        if (**rest != '"')
            *out++ = **rest;
    }
    *rest += **rest != 0;
    *out = 0;
    return *term ? term : NULL;
}

/*
 * Accepts the activity's name, its Start event's name, or PerfView's form Request/Start, each with
 * or without the provider.
 */
static bool is_named(const char *wanted, const struct event_type *type)
{
    const char *const names[][2] = {
        {type->activity, ""}, {type->name, ""}, {type->activity, "/Start"}};
    bool found = false;
    for (size_t i = 0; i < COUNT_OF(names) && !found; i++) {
        char *full = xformat("%s/%s%s", type->provider->name, names[i][0], names[i][1]);
        found = wildcard_matches(wanted, full) ||
                wildcard_matches(wanted, full + strlen(type->provider->name) + 1);
        free(full);
    }
    return found;
}

static bool matches(struct search *search, const char *pattern, const struct trace_event *start)
{
    const struct event_type *type = start->type;
    char *copy = xstrdup(pattern);
    char *rest = copy;
    const char *name = take_term(&rest);
    bool is_match = name && is_named(name, type);
    if (is_match && *rest)
        payload_decode(&search->payload, start);
    for (char *term; is_match && (term = take_term(&rest));)
        is_match = has_value(search, term);
    free(copy);
    return is_match;
}

static void list(struct search *search, const struct event_type *type)
{
    if (idmap_get(&search->listed, (uintptr_t)type) || search->others.size > MAX_LISTED_SIZE)
        return;
    must(idmap_put(&search->listed, (uintptr_t)type, true));
    buffer_add_format(&search->others, "%s%s/%s", search->others.size ? ", " : "",
                      type->provider->name, type->activity);
}

static void take_activity(void *context, struct activity activity)
{
    struct search *search = context;
    if (!activity.start || !activity.stop)
        return;
    list(search, activity.start->type);
    for (size_t i = 0; i < arrlenu(search->patterns); i++) {
        if (matches(search, search->patterns[i], activity.start))
            time_filter_add_span(search->filter,
                                 recording_elapsed(search->recording, activity.start->time),
                                 recording_elapsed(search->recording, activity.stop->time) + 1);
    }
}

static void take_event(void *search, const struct trace_event *event)
{
    activities_take(&((struct search *)search)->activities, event);
}

bool activity_filter_find(struct source *source, const char *const *patterns,
                          struct time_filter *filter)
{
    struct search search = {.patterns = patterns, .recording = source->recording, .filter = filter};
    search.activities = (struct activities){.take = take_activity, .context = &search};
    struct trace_merger merger = {.take = take_event, .context = &search};
    bool was_read = source_replay(source, &merger);
    activities_finish(&search.activities);
    if (was_read && !filter->spans && search.others.size)
        say("no activity in %s matches `%s`. It has: %s.", source->path, *patterns,
            buffer_text(&search.others));
    else if (was_read && !filter->spans)
        say("%s has no Start event with its Stop, which --during needs. Record with --providers "
            "and the name of an EventSource that has them.",
            source->path);
    trace_merger_free(&merger);
    payload_free(&search.payload);
    buffer_free(&search.text);
    buffer_free(&search.others);
    idmap_free(&search.listed);
    return was_read && filter->spans;
}
