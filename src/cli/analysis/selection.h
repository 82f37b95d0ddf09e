/* Which part of a recording to show, and how to split it. */
#ifndef CORSCOPE_CLI_ANALYSIS_SELECTION_H
#define CORSCOPE_CLI_ANALYSIS_SELECTION_H

#include "cli/recording/recording.h"

/* All zeros selects everything. The lists are stb_ds arrays; any one entry may match. */
struct selection {
    const char **processes;
    const char **threads;
    const char **include;
    const char **exclude;
    const char *why; /* the type whose holders the heap view is to show */
    const char **during;
    /* Its spans are those of `during`, once the recording has been read. */
    struct time_filter times;
    size_t most_nodes; /* past either of these, unless it is zero, a view is left unfinished */
    size_t most_timed_weights;
    unsigned hidden_states; /* a bit for each enum thread_state */
    bool is_of_probes;      /* whose frames serve all instantiations of a generic method */
    bool by_line;
    bool lines_if_any; /* the format wants them, and the user did not ask */
    bool by_thread;
    bool by_count;
    bool with_idle;
};

void selection_free(struct selection *selection);
bool selection_has_process(const struct selection *selection,
                           const struct recorded_process *process);
bool selection_has_thread(const struct selection *selection, const struct recorded_thread *thread);

/* Says which process or thread was asked for and is not there, and what is. */
bool selection_check(const struct selection *selection, const struct recording *recording);

#endif
