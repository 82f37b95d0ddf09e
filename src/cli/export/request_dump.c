#include "cli/export/request_dump.h"

#include "cli/analysis/requests/causes.h"
#include "cli/analysis/trace_id.h"
#include "cli/export/json_stream.h"
#include "cli/support/memory.h"

enum { MOST_IN_TEXT = 25, LONGEST_CALL = 200 };

struct listed {
    const struct recorded_request *request;
    struct request labels;
    const struct recorded_request_sample **branches;
    const struct recorded_request_sample *on_cpu;
};

struct dump {
    struct causes causes;
    struct listed *requests; /* oldest first */
    uint64_t count;          /* more than are listed, if there are thousands */
};

static bool knows_age(const struct listed *listed)
{
    return !(listed->request->flags & REQUEST_START_UNKNOWN);
}

static int compare_ages(const void *a, const void *b)
{
    const struct listed *left = a;
    const struct listed *right = b;
    int order = COMPARE(knows_age(right), knows_age(left));
    order = order ? order : COMPARE(left->request->start, right->request->start);
    return order ? order : COMPARE(left->request->id, right->request->id);
}

/* Another client's rounds may have come in between. Only the last round is of this moment. */
static void add_sample(struct listed *listed, const struct recorded_request_sample *sample)
{
    if (sample->state == REQUEST_ON_CPU)
        listed->on_cpu = sample;
    if (sample->state >= REQUEST_PAUSED)
        return;
    if (arrlenu(listed->branches) &&
        listed->branches[0]->time + listed->branches[0]->length < sample->time)
        arrfree(listed->branches);
    arrput(listed->branches, sample);
}

static void dump_init(struct dump *dump, const struct recorded_process *process)
{
    const struct recorded_events *events = &process->events;
    struct idmap positions = {0};
    *dump = (struct dump){0};
    causes_init(&dump->causes, process);
    for (size_t i = arrlenu(events->kept_requests); i-- > 0;) {
        const struct recorded_request *kept = &events->kept_requests[i];
        if (idmap_get(&positions, kept->id))
            continue;
        const struct recorded_labels *set =
            kept->labels ? &process->label_sets[kept->labels - 1] : NULL;
        bool is_open = set && (kept->flags & REQUEST_OPEN);
        if (is_open)
            arrput(
                dump->requests,
                ((struct listed){kept, {events_name(events, set->route), set->ids}, NULL, NULL}));
        must(idmap_put(&positions, kept->id, is_open ? arrlenu(dump->requests) : UINT64_MAX));
    }
    for (size_t i = 0; i < arrlenu(events->request_samples); i++) {
        uint64_t position = idmap_get(&positions, events->request_samples[i].request);
        if (position && position <= arrlenu(dump->requests))
            add_sample(&dump->requests[position - 1], &events->request_samples[i]);
    }
    for (size_t i = 0; i < arrlenu(events->request_counts); i++) {
        const struct recorded_request_count *count = &events->request_counts[i];
        if ((count->flags & REQUEST_OPEN) && count->time == arrlast(events->request_counts).time)
            dump->count += count->count;
    }
    idmap_free(&positions);
    ARRAY_SORT(dump->requests, compare_ages);
}

static void dump_free(struct dump *dump)
{
    for (size_t i = 0; i < arrlenu(dump->requests); i++)
        arrfree(dump->requests[i].branches);
    arrfree(dump->requests);
    causes_free(&dump->causes);
}

/* Only a CPU sample has the stack of a request that is running. */
static const struct recorded_request_sample *branch_of(const struct listed *listed, size_t index)
{
    const struct recorded_request_sample *sample = listed->branches[index];
    bool may_run = sample->state == REQUEST_RUNNING || sample->reason == AWAIT_NOT_SEEN;
    return may_run && listed->on_cpu ? listed->on_cpu : sample;
}

static void write_request(const struct page *page, struct dump *dump, const struct listed *listed)
{
    page_print(page, STYLE_BOLD, "  %s", listed->labels.route);
    if (knows_age(listed))
        page_print(page, STYLE_PLAIN, ", for %s", format_period(listed->request->duration).text);
    if (trace_ids_are_set(listed->labels.ids))
        page_print(page, STYLE_DIM, ", trace %s", trace_id_text(listed->labels.ids).text);
    fputc('\n', page->out);
    for (size_t i = 0; i < arrlenu(listed->branches); i++) {
        uint32_t index = causes_find(&dump->causes, branch_of(listed, i));
        const struct cause *cause = &dump->causes.all[index];
        struct buffer what = {0};
        buffer_add_text(&what, cause->what);
        text_shorten(&what, 0, LONGEST_CALL);
        page_print(page, STYLE_PLAIN, "    %s%s%s", cause->site, *cause->site ? " is " : "",
                   buffer_text(&what));
        fputc('\n', page->out);
        buffer_free(&what);
    }
}

void request_dump_text(const struct page *page, const struct recorded_process *process)
{
    struct dump dump;
    dump_init(&dump, process);
    size_t shown = arrlenu(dump.requests) < MOST_IN_TEXT ? arrlenu(dump.requests) : MOST_IN_TEXT;
    if (shown) {
        fputc('\n', page->out);
        page_print(page, STYLE_BOLD, "%s request%s under way%s:", format_count(dump.count).text,
                   plural(dump.count),
                   dump.count > 1 && knows_age(dump.requests) ? ", oldest first" : "");
        fputc('\n', page->out);
    }
    for (size_t i = 0; i < shown; i++)
        write_request(page, &dump, &dump.requests[i]);
    if (shown && shown < dump.count) {
        page_print(page, STYLE_DIM, "  and %s more; `corscope record --requests` sums them up",
                   format_count(dump.count - shown).text);
        fputc('\n', page->out);
    }
    dump_free(&dump);
}

static json_t *branch_object(struct dump *dump, const struct recorded_request_sample *sample)
{
    uint32_t index = causes_find(&dump->causes, sample);
    const struct cause *cause = &dump->causes.all[index];
    const struct profile *stacks = &dump->causes.frames;
    json_t *frames = json_array();
    for (uint32_t node = stack_mapper_place(&dump->causes.mapper, PROFILE_ROOT, sample->node);
         node != PROFILE_ROOT; node = stacks->nodes[node].parent)
        json_array_append_new(frames, json_frame(profile_frame_of(stacks, node)));
    return json_pack("{ss ss ss ss so}", "kind", cause->kind->key, "what", cause->what, "call",
                     cause->call, "site", cause->site, "frames", frames);
}

void request_dump_json(FILE *out, const struct recorded_process *process)
{
    struct dump dump;
    dump_init(&dump, process);
    fputs(",\n\"open_requests\":", out);
    json_put(out, json_integer((json_int_t)dump.count));
    fputs(",\n\"requests\":[", out);
    for (size_t i = 0; i < arrlenu(dump.requests); i++) {
        const struct listed *listed = &dump.requests[i];
        json_t *branches = json_array();
        for (size_t n = 0; n < arrlenu(listed->branches); n++)
            json_array_append_new(branches, branch_object(&dump, branch_of(listed, n)));
        json_t *object = json_request(listed->labels);
        json_object_set_new(
            object, "age_ns",
            json_number_if_known(knows_age(listed) ? listed->request->duration : NOT_KNOWN));
        json_object_set_new(object, "branches", branches);
        json_put_element(out, i, object);
    }
    fputc(']', out);
    dump_free(&dump);
}
