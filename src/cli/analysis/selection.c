#include "cli/analysis/selection.h"

#include "cli/support/command_line.h"
#include "cli/support/memory.h"
#include "cli/support/message.h"
#include "cli/support/text.h"
#include "shared/base/pattern.h"

enum { MAX_LISTED = 12 };

void selection_free(struct selection *selection)
{
    arrfree(selection->processes);
    arrfree(selection->threads);
    arrfree(selection->include);
    arrfree(selection->exclude);
    arrfree(selection->mine);
    arrfree(selection->not_mine);
    arrfree(selection->route_patterns);
    free_strings(selection->routes);
    arrfree(selection->traces);
    arrfree(selection->during);
    arrfree(selection->times.spans);
}

static bool is_number(const char *text, uint32_t number)
{
    char digits[16];
    snprintf(digits, sizeof(digits), "%u", number);
    return strcmp(text, digits) == 0;
}

static bool names_process(const char *wanted, const struct recorded_process *process)
{
    return is_number(wanted, process->pid) || command_has_name(process->command, wanted);
}

static bool names_thread(const char *wanted, const struct recorded_thread *thread)
{
    return is_number(wanted, thread->tid) || wildcard_matches(wanted, thread->name);
}

bool selection_has_process(const struct selection *selection,
                           const struct recorded_process *process)
{
    for (size_t i = 0; i < arrlenu(selection->processes); i++) {
        if (names_process(selection->processes[i], process))
            return true;
    }
    return arrlenu(selection->processes) == 0;
}

bool selection_has_thread(const struct selection *selection, const struct recorded_thread *thread)
{
    for (size_t i = 0; i < arrlenu(selection->threads); i++) {
        if (names_thread(selection->threads[i], thread))
            return true;
    }
    return arrlenu(selection->threads) == 0;
}

bool selection_lists_route(const struct selection *selection, const char *route)
{
    for (size_t i = 0; i < arrlenu(selection->routes); i++) {
        if (strcmp(selection->routes[i], route) == 0)
            return true;
    }
    return false;
}

struct listing {
    struct buffer text;
    size_t count;
};

static void list(struct listing *listing, uint32_t id, const char *name)
{
    if (listing->count < MAX_LISTED)
        buffer_add_format(&listing->text, "%s%u (%s)", listing->count ? ", " : "", id, name);
    else if (listing->count == MAX_LISTED)
        buffer_add_text(&listing->text, " and more");
    listing->count++;
}

static bool conclude(bool found, const char *what, const char *wanted, struct listing *listing)
{
    if (!found)
        say("no sampled %s has the id or name `%s` (`*` is a wildcard). There are: %s.", what,
            wanted, listing->count ? buffer_text(&listing->text) : "none");
    buffer_free(&listing->text);
    return found;
}

static bool check_process(const char *wanted, const struct recording *recording)
{
    struct listing listing = {0};
    bool found = false;
    for (size_t i = 0; i < arrlenu(recording->processes); i++) {
        const struct recorded_process *process = &recording->processes[i];
        char *name = program_name(process->command);
        list(&listing, process->pid, name);
        free(name);
        found |= names_process(wanted, process);
    }
    return conclude(found, "process", wanted, &listing);
}

static bool check_thread(const char *wanted, const struct selection *selection,
                         const struct recording *recording)
{
    struct listing listing = {0};
    bool found = false;
    for (size_t i = 0; i < arrlenu(recording->processes); i++) {
        const struct recorded_process *process = &recording->processes[i];
        size_t count = selection_has_process(selection, process) ? arrlenu(process->threads) : 0;
        for (size_t t = 0; t < count; t++) {
            list(&listing, process->threads[t].tid, process->threads[t].name);
            found |= names_thread(wanted, &process->threads[t]);
        }
    }
    return conclude(found, "thread", wanted, &listing);
}

bool selection_check(const struct selection *selection, const struct recording *recording)
{
    bool is_valid = true;
    for (size_t i = 0; is_valid && i < arrlenu(selection->processes); i++)
        is_valid = check_process(selection->processes[i], recording);
    for (size_t i = 0; is_valid && i < arrlenu(selection->threads); i++)
        is_valid = check_thread(selection->threads[i], selection, recording);
    return is_valid;
}
