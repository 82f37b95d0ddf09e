/* The rules for findings, and their helpers. Each rule reports at most one finding. */
#ifndef CORSCOPE_CLI_ANALYSIS_FINDINGS_RULES_H
#define CORSCOPE_CLI_ANALYSIS_FINDINGS_RULES_H

#include "cli/analysis/findings/findings.h"
#include "cli/analysis/stack_links.h"
#include "cli/support/memory.h"

struct evidence {
    const struct recording *recording;
    struct selection selection;
    uint64_t length;             /* of the selected time */
    const struct view *borrowed; /* a view that the caller had already built, or NULL */
    bool was_consulted;
    struct view **views;
    struct finding *findings;
};

/*
 * Builds the view on the first call, and reuses it afterwards. Returns NULL if it was not recorded.
 */
const struct view *evidence_view(struct evidence *evidence, const struct view_type *type);

/* Takes ownership of the text, and copies the method and the route, which may be NULL. */
void evidence_report(struct evidence *evidence, struct finding finding);

struct heaviest_site {
    const struct profile_frame *frame; /* NULL if there is no weight */
    uint64_t weight;
    uint64_t of;
};

/*
 * Finds the heaviest site, as profile_sites() defines it, among the nodes that are marked in
 * `nodes`. If that is NULL, it looks at all nodes.
 */
struct heaviest_site heaviest_site(const struct profile *profile, const bool *nodes);

/*
 * If one route has most of the weight of the marked nodes, or of all if `nodes` is NULL, this adds
 * a sentence about it that ends in `of_what`. Returns that route, or NULL.
 */
const char *add_main_route(struct buffer *out, const struct profile *profile, const bool *nodes,
                           const char *of_what);

/* The same for a row of a table of sites. The type may be NULL. */
const char *add_route_of_site(struct buffer *out, const struct view *view, const char *method,
                              const char *type, const char *of_what);

/* The same for every stack that the method is in, whatever it calls. */
const char *add_route_of_caller(struct buffer *out, const struct view *view, const char *method,
                                const char *of_what);

/* The same for a site from heaviest_site(), with the nodes that were given to that. */
const char *add_route_of_heaviest(struct buffer *out, const struct profile *profile,
                                  struct heaviest_site site, const bool *nodes,
                                  const char *of_what);

/* Returns zero if the table has no such row. */
static inline uint64_t cell_number(const struct view *view, const char *table, size_t row,
                                   const char *column)
{
    const struct table *found = view_table(view, table);
    return row < arrlenu(found->rows) ? table_cell(found, row, column)->number : 0;
}

/* Returns an empty text if the table has no such row. */
static inline const char *cell_text(const struct view *view, const char *table, size_t row,
                                    const char *column)
{
    const struct table *found = view_table(view, table);
    return row < arrlenu(found->rows) ? table_cell(found, row, column)->text : "";
}

static inline size_t row_count(const struct view *view, const char *table)
{
    return arrlenu(view_table(view, table)->rows);
}

/* Whether the name is worth showing in a finding, rather than empty or a marker. */
static inline bool is_known_name(const char *method)
{
    return *method && strcmp(method, "[unknown]") != 0 && strcmp(method, "[truncated]") != 0 &&
           strcmp(method, CALLER_UNKNOWN) != 0;
}

/* Adds the words and the name, unless is_known_name() is false for the name. */
static inline void add_if_known(struct buffer *out, const char *words, const char *method)
{
    if (is_known_name(method))
        buffer_add_format(out, "%s%s", words, method);
}

/* request_rules.c. This one can report several findings. */
void find_slow_requests(struct evidence *evidence);

/* time_rules.c */
void find_loss(struct evidence *evidence);
void find_too_few(struct evidence *evidence);
void find_hot_path(struct evidence *evidence);
void find_contention(struct evidence *evidence);
void find_blocked_pool(struct evidence *evidence);
void find_storm(struct evidence *evidence);
void find_slow_start_up(struct evidence *evidence);

/* compiling_rules.c */
void find_steady_compiling(struct evidence *evidence);

/* tier_rules.c */
void find_unoptimised_code(struct evidence *evidence);

/* memory_rules.c */
void find_heavy_gc(struct evidence *evidence);
void find_large_objects(struct evidence *evidence);

/* growth_rules.c */
void find_growth(struct evidence *evidence);

/* Rows of the "growth" table of a live view. */
enum { EARLY = 3, MIDDLE = 6, LAST = 9 };

/* Whether that column rises between those rows as a leak does. */
bool grows_in(const struct view *view, const char *column);

/* heap_rules.c. This one can report several findings. */
void find_in_snapshot(struct evidence *evidence);

/* native_rules.c */
void find_growth_outside_heap(struct evidence *evidence);

#endif
