#include "cli/eventpipe/counter_choice.h"

#include "cli/support/memory.h"
#include "cli/support/text.h"
#include "shared/base/clock.h"
#include "shared/base/pattern.h"

#include <inttypes.h>

/* The same prefix as in dotnet-counters. */
#define ONLY_EVENT_COUNTERS "EventCounters\\"

static char *take_word(const char **list, const char *stops)
{
    *list += strspn(*list, " ");
    size_t size = strcspn(*list, stops);
    const char *word = *list;
    *list += size;
    while (size && word[size - 1] == ' ')
        size--;
    return xformat("%.*s", (int)size, word);
}

static bool take_source(const char **list, struct counter_source *source)
{
    *list += strspn(*list, " ");
    source->only_event_counters = span_starts_with(span_of_string(*list), ONLY_EVENT_COUNTERS);
    *list += source->only_event_counters ? strlen(ONLY_EVENT_COUNTERS) : 0;
    source->name = take_word(list, ",[]\";\\");
    if (**list != '[')
        return *source->name;
    do {
        ++*list;
        arrput(source->counters, take_word(list, ",[]\";"));
    } while (**list == ',' && *arrlast(source->counters));
    bool sound = *source->name && **list == ']' && *arrlast(source->counters);
    *list += sound;
    *list += strspn(*list, " ");
    return sound;
}

char *counter_choice_parse(struct counter_choice *choice, const char *list)
{
    for (const char *rest = list;; rest++) {
        struct counter_source source = {0};
        bool sound = take_source(&rest, &source) && (!*rest || *rest == ',');
        arrput(choice->sources, source);
        if (!sound)
            return xformat("`%s` is no list of EventSources and meters. Write it like "
                           "System.Runtime[cpu-usage,gc-*],My.Meter",
                           list);
        if (!*rest)
            return NULL;
    }
}

static void add_meter(const struct counter_source *source, struct buffer *out)
{
    bool wants_all = !source->counters;
    for (size_t i = 0; i < arrlenu(source->counters); i++)
        wants_all |= strchr(source->counters[i], '*') != NULL;
    if (wants_all)
        buffer_add_format(out, "%s,", source->name);
    for (size_t i = 0; !wants_all && i < arrlenu(source->counters); i++)
        buffer_add_format(out, "%s\\%s,", source->name, source->counters[i]);
}

struct provider *counter_choice_providers(struct counter_choice *choice)
{
    enum { TIME_SERIES_VALUES = 2, LEVEL_CRITICAL = 1 };
    /* The process parses the number in its own culture, so we must not write a decimal point. */
    char *seconds = choice->interval % NS_PER_S
                        ? xformat("%" PRIu64 "e-3", choice->interval / NS_PER_MS)
                        : xformat("%" PRIu64, choice->interval / NS_PER_S);
    char *arguments = xformat("EventCounterIntervalSec=%s", seconds);
    struct provider *providers = NULL;
    struct buffer meters = {0};
    for (size_t i = 0; i < arrlenu(choice->sources); i++) {
        /*
         * Counters arrive at any level and keyword, so we pick ones that keep the source's other
         * events out.
         */
        providers_add(&providers, choice->sources[i].name, UINT64_C(1) << 43, LEVEL_CRITICAL,
                      arguments);
        if (!choice->sources[i].only_event_counters)
            add_meter(&choice->sources[i], &meters);
    }
    free(arguments);
    random_hex(choice->client, sizeof(choice->client) - 1);
    arguments = xformat("SessionId=" METRICS_SESSION
                        ";ClientId=%s;Metrics=%s;RefreshInterval=%s;MaxTimeSeries=%" PRIu64
                        ";MaxHistograms=%" PRIu64,
                        choice->client, buffer_text(&meters), seconds, choice->max_series,
                        choice->max_histograms);
    if (meters.size)
        providers_add(&providers, METRICS_PROVIDER, TIME_SERIES_VALUES, LEVEL_INFORMATIONAL,
                      arguments);
    buffer_free(&meters);
    free(arguments);
    free(seconds);
    return providers;
}

bool counter_choice_has(struct counter_choice *choice, const char *source, const char *counter,
                        bool is_of_meter)
{
    bool has = false;
    for (size_t i = 0; i < arrlenu(choice->sources); i++) {
        struct counter_source *wanted = &choice->sources[i];
        if (!wildcard_matches(wanted->name, source) || (is_of_meter && wanted->only_event_counters))
            continue;
        bool matches = !wanted->counters;
        for (size_t n = 0; n < arrlenu(wanted->counters); n++)
            matches |= wildcard_matches(wanted->counters[n], counter);
        wanted->was_heard |= matches;
        has |= matches;
    }
    return has;
}

void counter_choice_free(struct counter_choice *choice)
{
    for (size_t i = 0; i < arrlenu(choice->sources); i++) {
        free(choice->sources[i].name);
        free_strings(choice->sources[i].counters);
    }
    arrfree(choice->sources);
}
