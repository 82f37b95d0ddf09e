#include "cli/debugger/breakpoints.h"

#include "cli/debugger/async_call.h"
#include "cli/debugger/backtrace.h"
#include "cli/debugger/debuggee.h"
#include "cli/debugger/expressions.h"
#include "cli/debugger/link.h"
#include "cli/debugger/locations.h"
#include "cli/debugger/runtime_async.h"
#include "cli/debugger/runtime_breakpoints.h"
#include "cli/debugger/types.h"
#include "cli/support/memory.h"
#include "cli/support/text.h"
#include "shared/image/pdb_lines.h"
#include "shared/naming/declared.h"
#include "shared/naming/name_pattern.h"

#include <inttypes.h>

enum { MAX_SITES = 1000, MAX_SITES_NAMED = 10 };

struct breakpoint {
    unsigned number;
    char *caught; /* a catchpoint's pattern */
    struct location location;
    char *condition_text;
    struct condition *condition;
    uint64_t hits;
    struct binding {
        struct site site;
        ICorDebugFunctionBreakpoint *handle;
        bool is_announced;
    } * bindings;
};

static struct breakpoint *breakpoints;
static unsigned last_number;

static void breakpoint_free(struct breakpoint *breakpoint)
{
    for (size_t i = 0; i < arrlenu(breakpoint->bindings); i++)
        runtime_breakpoint_remove(breakpoint->bindings[i].handle);
    arrfree(breakpoint->bindings);
    location_free(&breakpoint->location);
    free(breakpoint->caught);
    free(breakpoint->condition_text);
    free(breakpoint->condition);
}

/*
 * Parses any `if` clause, and returns the text before it. If the condition is invalid, prints why
 * and returns NULL.
 */
static char *take_condition(struct breakpoint *breakpoint, const char *text)
{
    const char *word = text;
    while ((word = strstr(word, "if")) &&
           !((word == text || word[-1] == ' ') && strchr(" (", word[2])))
        word++;
    if (!word)
        return xstrdup(text);
    breakpoint->condition_text = xstrdup(word + 2 + strspn(word + 2, " "));
    breakpoint->condition = expression_parse(breakpoint->condition_text);
    while (word > text && word[-1] == ' ')
        word--;
    return breakpoint->condition ? xformat("%.*s", (int)(word - text), text) : NULL;
}

static void warn_of(const struct site *site, const struct location *location)
{
    if (location->file && site->point.line > location->line)
        tell_note("there is no code at line %u, so the breakpoint is at the next that has some.",
                  location->line);
    if (!assembly_is_users(site->assembly) && !assembly_is_framework(site->assembly))
        tell_note(
            "%s has no PDB, so there are no lines or locals. Put the portable PDB of the same "
            "build beside it.",
            site->assembly->name);
    runtime_async_warn(site->assembly, site->method);
    if (site->assembly->is_optimised)
        tell_note(
            "%s is optimised, so the breakpoint will not stop where the method has been inlined%s. "
            "`corscope watch` sees those passes too.",
            site->assembly->name, location->file ? ", or the line merged into others" : "");
}

/* Frees the sites. */
static void bind_sites(struct breakpoint *breakpoint, struct site *sites)
{
    for (size_t i = 0; i < arrlenu(sites) && arrlenu(breakpoint->bindings) < MAX_SITES; i++) {
        struct site site = sites[i];
        struct binding binding = {
            .site = site,
            .handle = runtime_breakpoint_set(site.assembly, site.method, site.point.il_offset)};
        char *text = binding.handle ? NULL : site_text(&site);
        if (binding.handle)
            arrput(breakpoint->bindings, binding);
        else
            tell_note("the runtime takes no breakpoint in %s. Try `corscope watch`.", text);
        free(text);
    }
    arrfree(sites);
}

/* Tells the user about the locations that have not been announced yet. */
static void announce(struct breakpoint *breakpoint)
{
    size_t count = 0;
    const struct assembly *previous = NULL;
    for (size_t i = 0; i < arrlenu(breakpoint->bindings); i++) {
        struct binding *binding = &breakpoint->bindings[i];
        if (!binding->is_announced && ++count <= MAX_SITES_NAMED) {
            char *text = site_text(&binding->site);
            tell("Breakpoint %u set in %s", breakpoint->number, text);
            if (binding->site.assembly != previous)
                warn_of(&binding->site, &breakpoint->location);
            previous = binding->site.assembly;
            free(text);
        }
        binding->is_announced = true;
    }
    if (count > MAX_SITES_NAMED)
        tell("Breakpoint %u has %zu places in all", breakpoint->number,
             arrlenu(breakpoint->bindings));
}

void breakpoints_announce(void)
{
    for (size_t i = 0; i < arrlenu(breakpoints); i++)
        announce(&breakpoints[i]);
}

static bool place(struct breakpoint *breakpoint)
{
    struct site *sites = location_find_everywhere(&breakpoint->location);
    if (arrlenu(sites) > MAX_SITES) {
        tell_note("`%s` matches %zu methods, and a breakpoint may have %d. Narrow it.",
                  breakpoint->location.typed, arrlenu(sites), MAX_SITES);
        arrfree(sites);
        return false;
    }
    if (sites) {
        breakpoint->number = ++last_number;
        bind_sites(breakpoint, sites);
        announce(breakpoint);
        return breakpoint->bindings;
    }
    struct buffer why = {0};
    bool may_load = location_explain_absence(&breakpoint->location, &why);
    tell_note("%s", buffer_text(&why));
    buffer_free(&why);
    if (may_load)
        tell("Breakpoint %u is pending until a module with %s loads",
             breakpoint->number = ++last_number, breakpoint->location.typed);
    return may_load;
}

void breakpoints_add(const char *text, const char *current_file)
{
    struct breakpoint breakpoint = {0};
    char *where = take_condition(&breakpoint, text);
    if (where && location_parse(&breakpoint.location, where, current_file) && place(&breakpoint))
        arrput(breakpoints, breakpoint);
    else
        breakpoint_free(&breakpoint);
    free(where);
}

static bool is_loaded_type(const char *pattern)
{
    struct buffer name = {0};
    bool found = false;
    for (size_t i = 0; i < arrlenu(assemblies) && !found; i++) {
        const struct metadata *metadata = &assemblies[i]->metadata;
        for (uint32_t row = 1; row <= metadata->tables[TABLE_TYPE_DEF].count && !found; row++) {
            buffer_truncate(&name, 0);
            declared_type(metadata, TABLE_TYPE_DEF << 24 | row, &name);
            found = name_matches(pattern, buffer_text(&name), NAME_AS_DECLARED);
        }
    }
    buffer_free(&name);
    return found;
}

void breakpoints_ask_for_throws(void)
{
    /* A throw event tells us when we can restore breakpoints that we lifted for a fault. */
    bool wanted = runtime_breakpoints_guard_fault();
    for (size_t i = 0; i < arrlenu(breakpoints); i++)
        wanted |= breakpoints[i].caught != NULL;
    debuggee_report_throws(wanted);
}

void breakpoints_add_catch(const char *text)
{
    struct breakpoint breakpoint = {0};
    /* Also accept gdb's `catch throw`. */
    if (strncmp(text, "throw", strlen("throw")) == 0 && strchr(" ", text[strlen("throw")]))
        text += strlen("throw") + strspn(text + strlen("throw"), " ");
    char *type = take_condition(&breakpoint, text);
    if (!type) {
        breakpoint_free(&breakpoint);
        return;
    }
    breakpoint.caught = xstrdup(*type ? type : "*");
    breakpoint.number = ++last_number;
    if (!strchr(type, '<') && !is_loaded_type(breakpoint.caught))
        tell_note(
            "no loaded type is named `%s`. Check the spelling, unless its module loads later.",
            type);
    tell("Catchpoint %u set for %s", breakpoint.number, *type ? type : "any exception");
    arrput(breakpoints, breakpoint);
    breakpoints_ask_for_throws();
    free(type);
}

void breakpoints_clear(void)
{
    for (size_t i = 0; i < arrlenu(breakpoints); i++)
        breakpoint_free(&breakpoints[i]);
    arrfree(breakpoints);
}

static void delete_one(const char *word, size_t size)
{
    char *end;
    unsigned long number = strtoul(word, &end, 10);
    for (size_t i = 0; end == word + size && i < arrlenu(breakpoints); i++) {
        if (breakpoints[i].number == number) {
            breakpoint_free(&breakpoints[i]);
            arrdel(breakpoints, i);
            tell("Deleted breakpoint %lu", number);
            return;
        }
    }
    tell_note("no breakpoint has the number `%.*s`. `info breakpoints` lists them.", (int)size,
              word);
}

void breakpoints_delete(const char *numbers)
{
    if (!*numbers) {
        tell("Deleted %zu breakpoint%s", arrlenu(breakpoints), plural(arrlenu(breakpoints)));
        breakpoints_clear();
    }
    for (size_t size; (size = strcspn(numbers, " ")); numbers += size + strspn(numbers + size, " "))
        delete_one(numbers, size);
    breakpoints_ask_for_throws();
}

void breakpoints_list(void)
{
    tell(arrlenu(breakpoints) ? "Num  Hits  What" : "No breakpoints");
    for (size_t n = 0; n < arrlenu(breakpoints); n++) {
        const struct breakpoint *one = &breakpoints[n];
        size_t count = arrlenu(one->bindings);
        char *what = one->caught  ? xformat("catch %s", one->caught)
                     : count == 1 ? site_text(&one->bindings->site)
                     : count      ? xformat("%s (%zu places)", one->location.typed, count)
                                  : xformat("%s (pending)", one->location.typed);
        tell("%-3u %5" PRIu64 "  %s%s%s", one->number, one->hits, what,
             one->condition ? " if " : "", one->condition ? one->condition_text : "");
        free(what);
    }
}

void breakpoints_on_load(const struct assembly *assembly)
{
    for (size_t n = 0; n < arrlenu(breakpoints); n++) {
        struct breakpoint *one = &breakpoints[n];
        struct site *sites = NULL;
        if (one->caught)
            continue;
        location_find(&one->location, assembly, &sites);
        if (!sites && one->location.file &&
            pdb_find_document(&assembly->pdb.tables, one->location.file, 0))
            tell_note("%s has loaded, but has no code at %s for breakpoint %u.", assembly->name,
                      one->location.typed, one->number);
        bind_sites(one, sites);
        if (!assembly->may_get_pdb)
            announce(one);
    }
}

void breakpoints_on_unload(const struct assembly *assembly)
{
    for (size_t n = 0; n < arrlenu(breakpoints); n++) {
        struct breakpoint *one = &breakpoints[n];
        for (size_t i = arrlenu(one->bindings); i-- > 0;) {
            if (one->bindings[i].site.assembly == assembly) {
                runtime_breakpoint_remove(one->bindings[i].handle);
                arrdel(one->bindings, i);
            }
        }
    }
}

static const struct binding *binding_of(const struct breakpoint *breakpoint, const void *handle)
{
    for (size_t i = 0; i < arrlenu(breakpoint->bindings); i++) {
        if (breakpoint->bindings[i].handle == handle)
            return &breakpoint->bindings[i];
    }
    return NULL;
}

void breakpoints_on_unbound(const struct debug_event *event)
{
    for (size_t i = 0; i < arrlenu(breakpoints); i++) {
        if (binding_of(&breakpoints[i], event->subject))
            tell_note(
                "the compiled code has no place for breakpoint %u, so it will not stop there. "
                "Try another line, or `corscope watch`.",
                breakpoints[i].number);
    }
}

static bool is_thrown(const char *pattern, ICorDebugThread *thread)
{
    OWNED ICorDebugValue *exception = NULL;
    COM(Thread, GetCurrentException, thread, &exception);
    OWNED ICorDebugValue2 *typed = COM_AS(Value2, exception);
    ICorDebugType *type = NULL;
    COM(Value2, GetExactType, typed, &type);
    bool matches = false;
    for (ICorDebugType *base = NULL; type; type = base, base = NULL) {
        struct buffer name = {0};
        type_add_name(type, &name);
        matches |= name_matches(pattern, buffer_text(&name), NAME_OF_INSTANCE);
        buffer_free(&name);
        COM(Type, GetBase, type, &base);
        com_release(type);
    }
    return matches;
}

/*
 * If we cannot evaluate the condition, we stop, as gdb does. Otherwise the user would wait for a
 * stop that never comes.
 */
static bool meets_condition(const struct breakpoint *breakpoint, ICorDebugThread *thread)
{
    if (!breakpoint->condition)
        return true;
    struct frame *frames = breakpoint->caught ? backtrace_of(thread) : frames_of(thread, 1);
    size_t users = frames_find_users(frames, 0);
    struct scope scope = {thread, users < arrlenu(frames) ? frames + users : frames};
    struct buffer fault = {0};
    bool holds = expression_holds(breakpoint->condition, scope, &fault) || fault.size;
    if (fault.size)
        tell_note("the condition of breakpoint %u cannot be judged: %s.%s", breakpoint->number,
                  buffer_text(&fault),
                  strstr(buffer_text(&fault), OPTIMISED_AWAY) ? " `corscope watch --when` can."
                                                              : "");
    buffer_free(&fault);
    frames_free(frames);
    return holds;
}

/*
 * An async method's MoveNext starts at offset zero each time it resumes. Only the first entry is a
 * hit.
 */
static bool is_reached(const struct binding *binding, ICorDebugThread *thread)
{
    struct frame *frames =
        binding && binding->site.point.il_offset == 0 ? frames_of(thread, 1) : NULL;
    bool resumes = frames && (async_call_tail(frames) || async_call_is_fsharp(frames)) &&
                   async_call_has_yielded(frames, 0);
    frames_free(frames);
    return binding && !resumes;
}

unsigned breakpoints_hit_by(const struct debug_event *event)
{
    unsigned first = 0;
    for (size_t n = 0; n < arrlenu(breakpoints); n++) {
        struct breakpoint *one = &breakpoints[n];
        bool is_meant = event->kind == DEBUG_EVENT_THROW
                            ? one->caught && is_thrown(one->caught, event->thread)
                            : is_reached(binding_of(one, event->subject), event->thread);
        if (is_meant && meets_condition(one, event->thread)) {
            one->hits++;
            first = first ? first : one->number;
        }
    }
    return first;
}
