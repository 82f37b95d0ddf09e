/* Says in sentences what the checks of a heap snapshot found. */
#include "cli/analysis/findings/rules.h"
#include "cli/analysis/heap/checks.h"

enum { MOST_OF_ONE_CHECK = 3 };

static char *sentence_of(const struct view *view, size_t row, const char *check)
{
    uint64_t objects = cell_number(view, "checks", row, "objects");
    struct short_text count = format_count(objects);
    struct short_text bytes = format_bytes(cell_number(view, "checks", row, "bytes"));
    const char *type = cell_text(view, "checks", row, "type");
    const char *owner = cell_text(view, "checks", row, "owner");
    if (strcmp(check, CHECK_EVENT) == 0)
        return xformat(
            "The event in %s has %s subscribers such as %s that only events keep alive, with %s. "
            "Unsubscribe them when they are done.",
            owner, count.text, type, bytes.text);
    if (strcmp(check, CHECK_TIMERS) == 0)
        return xformat("%s timers for %s are alive only because they are still running, and keep "
                       "%s. Dispose or cancel them when they are no longer needed.",
                       count.text, type, bytes.text);
    if (strcmp(check, CHECK_REGISTRATIONS) == 0)
        return xformat("The cancellation token in %s has %s registrations for %s that nothing can "
                       "dispose any more, and they keep %s. Dispose each registration and each "
                       "linked source.",
                       owner, count.text, type, bytes.text);
    if (strcmp(check, CHECK_FINALIZERS) == 0)
        return xformat("%s dead objects of %s wait for their finalizers, and keep %s. Dispose "
                       "them, and check with `corscope stack` that no finalizer is stuck.",
                       count.text, type, bytes.text);
    if (strcmp(check, CHECK_LOAD_CONTEXTS) == 0)
        return xformat("%s load context%s cannot unload, because %s holds a %s. %s at least %s.",
                       count.text, plural(objects), owner, type,
                       objects == 1 ? "It keeps" : "They keep", bytes.text);
    if (strcmp(check, CHECK_STRINGS) == 0)
        return xformat("%s holds %s duplicate string%s, which wastes "
                       "%s. Share one copy of each.",
                       owner, count.text, plural(objects), bytes.text);
    if (strcmp(check, CHECK_CAPACITY) == 0)
        return xformat("%s holds %s %s with mostly spare capacity, which wastes %s. Give a smaller "
                       "capacity, or call TrimExcess.",
                       owner, count.text, type, bytes.text);
    return xformat("%s pinned %s, held by %s, keep the GC from closing %s of gaps. Unpin them "
                   "sooner, or allocate them with GC.AllocateArray(pinned: true).",
                   count.text, type, owner, bytes.text);
}

void find_in_snapshot(struct evidence *evidence)
{
    static const char *const checks[] = {CHECK_EVENT,      CHECK_TIMERS,        CHECK_REGISTRATIONS,
                                         CHECK_FINALIZERS, CHECK_LOAD_CONTEXTS, CHECK_STRINGS,
                                         CHECK_CAPACITY,   CHECK_PINNED};
    /* Most of the checks need the names of fields, so "nothing stands out" would mislead. */
    if (evidence->recording->is_gcdump)
        return;
    const struct view *view = evidence_view(evidence, &heap_view);
    size_t counts[COUNT_OF(checks)] = {0};
    for (size_t row = 0; view && row < row_count(view, "checks"); row++) {
        for (size_t i = 0; i < COUNT_OF(checks); i++) {
            if (strcmp(cell_text(view, "checks", row, "check"), checks[i]) == 0 &&
                counts[i]++ < MOST_OF_ONE_CHECK)
                evidence_report(evidence,
                                (struct finding){checks[i], view->name, NULL,
                                                 sentence_of(view, row, checks[i]), NULL});
        }
    }
}
