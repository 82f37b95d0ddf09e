#include "cli/debugger/locations.h"

#include "cli/debugger/link.h"
#include "cli/support/memory.h"
#include "shared/base/path.h"
#include "shared/image/pdb_lines.h"
#include "shared/image/state_machine.h"
#include "shared/naming/declared.h"
#include "shared/naming/name_pattern.h"

#include <ctype.h>

static bool take_line(struct location *location, const char *digits)
{
    char *end;
    unsigned long line = strtoul(digits, &end, 10);
    location->line = (uint32_t)line;
    if (isdigit((unsigned char)digits[strspn(digits, " ")]) && !*end && line && line <= INT32_MAX)
        return true;
    tell_note("`%s` is no line. Lines count from 1, as in Cart.cs:42.", digits);
    return false;
}

static bool is_source_file(const char *text)
{
    const char *extension = path_extension(text);
    return !strcmp(extension, ".cs") || !strcmp(extension, ".vb") || !strcmp(extension, ".fs");
}

bool location_parse(struct location *location, const char *text, const char *current_file)
{
    *location = (struct location){.typed = xstrdup(text)};
    const char *colon = strrchr(text, ':');
    const char *list = strchr(text, '(');
    if (isdigit((unsigned char)*text) && !colon && current_file) {
        location->file = xstrdup(current_file);
        return take_line(location, text);
    }
    if (colon && name_is_of_line(text)) {
        const char *path = text + (strncmp(text, "./", 2) == 0 ? 2 : 0);
        location->file = xformat("%.*s", (int)(colon - path), path);
        return take_line(location, colon + 1);
    }
    if (!*text || isdigit((unsigned char)*text) || is_source_file(text) ||
        (!name_is_of_method(text) && (list ? list == text || text[strlen(text) - 1] != ')'
                                           : strchr(text, ' ') && !strchr(text, '<')))) {
        tell_note("give a method or a file's line: Shop.Cart.Total, Cart.Add(int, string) or "
                  "Cart.cs:42.");
        return false;
    }
    must(method_pattern_parse(&location->pattern, text));
    return true;
}

void location_free(struct location *location)
{
    free(location->typed);
    free(location->file);
    method_pattern_free(&location->pattern);
}

struct search {
    const struct assembly *assembly;
    struct site **sites;
};

static void add_site(uint32_t method, struct sequence_point point, void *context)
{
    const struct search *search = context;
    arrput(*search->sites, ((struct site){search->assembly, method, point}));
}

void location_find(const struct location *location, const struct assembly *assembly,
                   struct site **sites)
{
    struct search search = {assembly, sites};
    if (location->file) {
        pdb_find_line(&assembly->pdb.tables, location->file, location->line, add_site, &search);
        return;
    }
    const struct metadata *metadata = &assembly->metadata;
    struct buffer name = {0};
    for (uint32_t row = 1; row <= metadata->tables[TABLE_METHOD_DEF].count; row++) {
        uint32_t method = TABLE_METHOD_DEF << 24 | row;
        if (!method_pattern_may_match(&location->pattern, metadata, method) ||
            !metadata_method(metadata, method).address ||
            type_is_state_machine(metadata, metadata_method_owner(metadata, method)))
            continue;
        buffer_truncate(&name, 0);
        declared_method(metadata, method, &name);
        if (!method_pattern_matches(&location->pattern, metadata, method, buffer_text(&name)))
            continue;
        /* Skip the compiler's wrapper around an async Main: it has Main's name, but no lines. */
        bool is_generated = span_starts_with(metadata_method_name(metadata, method), "<");
        struct sequence_point point = assembly_first_point(assembly, &method);
        /* In optimised code, only IL offset zero is sure to map to a native instruction. */
        bool is_iterator =
            method != (TABLE_METHOD_DEF << 24 | row) &&
            !state_machine_is_async(metadata, metadata_method_owner(metadata, method));
        point.il_offset = assembly->is_optimised && !is_iterator ? 0 : point.il_offset;
        if (point.line || !is_generated || !assembly_is_users(assembly))
            add_site(method, point, &search);
    }
    buffer_free(&name);
}

struct site *location_find_everywhere(const struct location *location)
{
    struct site *sites = NULL;
    for (size_t i = 0; i < arrlenu(assemblies); i++)
        location_find(location, assemblies[i], &sites);
    return sites;
}

static bool explain_line(const struct location *location, struct buffer *out)
{
    enum { MOST_NAMED = 5 };
    size_t lacking = 0;
    for (size_t i = 0; i < arrlenu(assemblies); i++) {
        if (pdb_find_document(&assemblies[i]->pdb.tables, location->file, 0)) {
            buffer_add_format(out,
                              "there is no code at line %u of %s. Choose a line inside a method; "
                              "`list` shows them.",
                              location->line, location->file);
            return false;
        }
    }
    buffer_add_format(out, "no loaded module's PDB has the file %s.", location->file);
    for (size_t i = 0; i < arrlenu(assemblies) && lacking < MOST_NAMED; i++) {
        if (!assembly_is_users(assemblies[i]) && !assembly_is_framework(assemblies[i]))
            buffer_add_format(out, lacking++ ? ", %s" : " There is no PDB for %s",
                              assemblies[i]->name);
    }
    if (lacking)
        buffer_add_text(out,
                        ": put the portable PDB of the same build beside the assembly and start "
                        "corscope again, or break at a method.");
    return true;
}

bool location_explain_absence(const struct location *location, struct buffer *out)
{
    if (location->file)
        return explain_line(location, out);
    struct method_misses misses = {.pattern = &location->pattern};
    for (size_t i = 0; i < arrlenu(assemblies); i++)
        method_misses_search(&misses, &assemblies[i]->metadata);
    buffer_add_format(out,
                      misses.has_matched ? "`%s` has no code, being abstract or external. Name a "
                                           "method that implements it."
                                         : "no loaded method matches `%s`.",
                      location->typed);
    struct buffer advice = {0};
    method_misses_advise(&misses, &advice);
    buffer_add_text(out, misses.has_matched ? "" : buffer_text(&advice));
    buffer_free(&advice);
    return !misses.has_matched && !misses.is_mistaken;
}

char *site_text(const struct site *site)
{
    struct buffer text = {0};
    struct buffer file = {0};
    declared_method(&site->assembly->metadata, site->method, &text);
    pdb_document_name(&site->assembly->pdb.tables, site->point.document, &file);
    if (site->point.line)
        buffer_add_format(&text, " at %s:%u", path_base(buffer_text(&file)), site->point.line);
    else
        buffer_add_format(&text, " in %s", site->assembly->name);
    buffer_free(&file);
    return buffer_take(&text);
}
