#include "cli/analysis/view_set.h"

#include "cli/analysis/view_types.h"
#include "cli/support/memory.h"

/* A view that reaches both limits adds about 70 MB to the HTML page. */
enum { MOST_NODES = 2000000, MOST_TIMED_WEIGHTS = 2000000, COARSER = 4 };

/* Stops at the first view that outgrows a limit, which is then the last in the set. */
static void build_all(struct view_set *set, const struct view_type *first,
                      const struct recording *recording, const struct selection *selection)
{
    *set = (struct view_set){0};
    for (const struct view_type *const *type = view_types; *type; type++) {
        if (*type != first && !view_type_is_in(*type, recording))
            continue;
        struct view *view = arraddnptr(set->views, 1);
        view_build(view, *type, recording, selection);
        if (view->excess)
            return;
    }
}

static void leave_out_faulty(struct view_set *set, const struct view_type *first)
{
    char **notes = NULL;
    size_t kept = 0;
    for (size_t i = 0; i < arrlenu(set->views); i++) {
        struct view view = set->views[i];
        if (view.type == first)
            set->first = &set->views[kept];
        if (view.type == first || !view.fault) {
            set->views[kept++] = view;
            continue;
        }
        arrput(notes, xformat("The %s view is left out: %s", view.name, view.fault));
        view_free(&view);
    }
    arrsetlen(set->views, kept);
    for (size_t i = 0; i < arrlenu(notes); i++)
        view_add_note(set->first, notes[i]);
    arrfree(notes);
}

void view_set_build(struct view_set *set, const struct view_type *first,
                    const struct recording *recording, struct selection selection)
{
    const struct selection wanted = selection;
    const uint64_t duration = recording_elapsed(recording, recording->end_time);
    for (;;) {
        selection.most_nodes = selection.by_thread ? MOST_NODES : 0;
        selection.most_timed_weights =
            selection.times.slice < duration / COARSER ? MOST_TIMED_WEIGHTS : 0;
        build_all(set, first, recording, &selection);
        enum view_excess excess = set->views ? arrlast(set->views).excess : EXCESS_NONE;
        if (!excess)
            break;
        view_set_free(set);
        /*
         * The importer has already summed a trace's events by the first slices, so the new slice
         * must be a multiple of the old one.
         */
        selection.times.slice =
            excess == EXCESS_TIMELINE ? selection.times.slice * COARSER : wanted.times.slice;
        selection.by_thread &= excess != EXCESS_NODES;
    }
    leave_out_faulty(set, first);
    if (selection.by_thread != wanted.by_thread)
        view_add_note(set->first,
                      xformat("Threads are not told apart: that would take over %s frames. Choose "
                              "fewer with --thread, or less time with --from and --to.",
                              format_count(MOST_NODES).text));
    if (selection.times.slice != wanted.times.slice)
        view_add_note(set->first,
                      xformat("The timeline has steps of %s, to keep this page small enough to "
                              "open. For finer ones, choose less time with --from and --to.",
                              format_duration(selection.times.slice).text));
}

void view_set_free(struct view_set *set)
{
    for (size_t i = 0; i < arrlenu(set->views); i++)
        view_free(&set->views[i]);
    arrfree(set->views);
}
