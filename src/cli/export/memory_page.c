#include "cli/export/memory_page.h"

#include "cli/export/json_stream.h"
#include "cli/export/text_page.h"
#include "cli/support/memory.h"

static void write_fact(const struct page *page, const char *label, char *text)
{
    page_print(page, STYLE_DIM, "%-12s", label);
    page_print(page, STYLE_PLAIN, "%s", text);
    fputc('\n', page->out);
    free(text);
}

static char *describe_group(struct group_memory group)
{
    if (!group.is_known)
        return xstrdup("no control group was found");
    char *limit = group.limit == NO_LIMIT
                      ? xstrdup("has no limit")
                      : xformat("has a limit of %s", format_bytes(group.limit).text);
    char *text = xformat("%s, and counts %s, of which %s is cached files", limit,
                         format_bytes(group.usage).text, format_bytes(group.cache).text);
    free(limit);
    return text;
}

static char *describe_gc(const struct memory_breakdown *breakdown)
{
    struct buffer text = {0};
    if (breakdown->gc_limit == NO_LIMIT)
        buffer_add_text(&text, "has no hard limit");
    else if (breakdown->gc_limit)
        buffer_add_format(&text, "has a hard limit of %s", format_bytes(breakdown->gc_limit).text);
    else
        buffer_add_text(&text, "may have a hard limit, which this runtime does not tell");
    if (breakdown->facts.gc_heaps)
        buffer_add_format(&text, ", and has committed %s",
                          format_bytes(breakdown->gc_committed).text);
    return buffer_take(&text);
}

static void write_parts(const struct page *page, const struct memory_breakdown *breakdown)
{
    page_heading(page, "Resident", NULL, "Part");
    for (size_t part = 0; part < MEMORY_PARTS; part++) {
        uint64_t bytes = breakdown->parts[part];
        if (!bytes)
            continue;
        fprintf(page->out, "%6s %9s  %s\n", format_share(bytes, breakdown->resident).text,
                format_bytes(bytes).text, memory_part_names[part].label);
    }
}

void memory_page_text(FILE *out, const struct memory_breakdown *breakdown, bool colour)
{
    const struct page page = {out, NULL, &(struct export_options){.colour = colour}};
    char **advice = memory_breakdown_advice(breakdown);
    for (size_t i = 0; i < arrlenu(advice); i++)
        fprintf(out, "%s\n", advice[i]);
    free_strings(advice);
    fputc('\n', out);
    write_fact(&page, "Resident",
               xformat("%s in process %u, on .NET %s", format_bytes(breakdown->resident).text,
                       breakdown->process->pid, breakdown->process->runtime_version));
    if (breakdown->swapped)
        write_fact(&page, "Swapped", xformat("%s more", format_bytes(breakdown->swapped).text));
    write_fact(&page, "Container", describe_group(breakdown->group));
    write_fact(&page, "GC", describe_gc(breakdown));
    char **notes = memory_breakdown_notes(breakdown);
    for (size_t i = 0; i < arrlenu(notes); i++)
        write_fact(&page, "Note", notes[i]);
    arrfree(notes);
    write_parts(&page, breakdown);
}

static json_t *json_if(bool is_known, uint64_t number)
{
    return json_number_if_known(is_known ? number : NOT_KNOWN);
}

/* A limit is zero if there is none, and null if that is not known. */
static json_t *json_limit(bool is_known, uint64_t limit)
{
    return json_if(is_known, limit == NO_LIMIT ? 0 : limit);
}

void memory_page_json(FILE *out, const struct memory_breakdown *breakdown)
{
    const struct recorded_memory_facts *facts = &breakdown->facts;
    struct group_memory group = breakdown->group;
    json_t *parts = json_array();
    for (size_t part = 0; part < MEMORY_PARTS; part++) {
        if (memory_part_is_known(breakdown, part))
            json_array_append_new(parts, json_pack("{ss sI}", "name", memory_part_names[part].key,
                                                   "resident", (json_int_t)breakdown->parts[part]));
    }
    json_t *gc = json_pack("{so so so so}", "hard_limit",
                           json_limit(breakdown->gc_limit, breakdown->gc_limit), "committed",
                           json_if(facts->gc_heaps, breakdown->gc_committed), "holes",
                           json_if(facts->gc_budget, facts->gc_holes), "heaps",
                           json_if(facts->gc_heaps, facts->gc_heaps));
    json_t *container = json_pack("{so so so}", "limit", json_limit(group.is_known, group.limit),
                                  "usage", json_if(group.is_known, group.usage), "cached_files",
                                  json_if(group.is_known, group.cache));
    char **advice = memory_breakdown_advice(breakdown);
    char **notes = memory_breakdown_notes(breakdown);
    json_put(out, json_pack("{sI sI sI so so so sI so so so}", "pid",
                            (json_int_t)breakdown->process->pid, "resident",
                            (json_int_t)breakdown->resident, "swapped",
                            (json_int_t)breakdown->swapped, "parts", parts, "gc", gc, "container",
                            container, "threads", (json_int_t)breakdown->threads, "malloc_arenas",
                            json_if(facts->malloc_arenas, facts->malloc_arenas), "advice",
                            json_texts(advice), "notes", json_texts(notes)));
    fputc('\n', out);
    free_strings(advice);
    free_strings(notes);
}
