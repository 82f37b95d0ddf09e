#include "cli/analysis/profile.h"

#include "cli/recording/recording.h"
#include "cli/support/memory.h"
#include "shared/base/path.h"
#include "shared/naming/name_pattern.h"

void profile_init(struct profile *profile)
{
    *profile = (struct profile){0};
    arrput(profile->nodes, (struct profile_node){0});
}

void profile_free(struct profile *profile)
{
    for (size_t i = 0; i < arrlenu(profile->frames); i++)
        arrfree(profile->frames[i].may_include);
    arrfree(profile->frames);
    arrfree(profile->nodes);
    arrfree(profile->timeline);
    idmap_free(&profile->timeline_index);
    arrfree(profile->requests);
    arrfree(profile->request_weights);
    idmap_free(&profile->request_index);
    idmap_free(&profile->request_weight_index);
    shfree(profile->labels);
    idmap_free(&profile->children);
    free_strings(profile->strings);
}

static const char *keep(struct profile *profile, char *text)
{
    arrput(profile->strings, text);
    return text;
}

static char *key_of(struct frame_identity identity, const char *prefix)
{
    struct buffer key = {0};
    buffer_add_text(&key, prefix);
    buffer_add_text(&key, identity.name);
    if (identity.line)
        buffer_add_format(&key, " (%s:%u)", path_base(identity.file), identity.line);
    if (identity.tier)
        buffer_add_format(&key, " [%s]", identity.tier);
    return buffer_take(&key);
}

uint32_t profile_frame(struct profile *profile, struct frame_identity identity)
{
    /* An activity is often named after a method, so a route's key starts with a byte of no text. */
    const char *prefix = identity.kind == FRAME_ROUTE ? "\xff" : "";
    char *key = key_of(identity, prefix);
    const struct profile_label *known = shgetp_null(profile->labels, key);
    if (known) {
        free(key);
        struct frame_identity *first = &profile->frames[known->value].is;
        if (strcmp(first->module, identity.module) != 0)
            first->module = "";
        first->is_inlined |= identity.is_inlined;
        first->author = first->author ? first->author : identity.author;
        return known->value;
    }
    const char *label = keep(profile, key) + strlen(prefix);
    struct profile_frame frame = {.is = identity, .label = label};
    frame.is.name = identity.line || identity.tier ? keep(profile, xstrdup(identity.name)) : label;
    frame.is.module = keep(profile, xstrdup(identity.module));
    frame.is.file = identity.line ? keep(profile, xstrdup(identity.file)) : NULL;
    uint32_t index = (uint32_t)arrlenu(profile->frames);
    arrput(profile->frames, frame);
    shput(profile->labels, key, index);
    return index;
}

void profile_may_include(struct profile *profile, uint32_t frame, const char *method)
{
    struct profile_frame *owner = &profile->frames[frame];
    for (size_t i = 0; i < arrlenu(owner->may_include); i++) {
        if (strcmp(owner->may_include[i], method) == 0)
            return;
    }
    arrput(owner->may_include, keep(profile, xstrdup(method)));
}

uint32_t profile_child(struct profile *profile, uint32_t parent, uint32_t frame)
{
    uint64_t key = idmap_pair(parent, frame + 1);
    uint32_t node = (uint32_t)idmap_get(&profile->children, key);
    if (!node) {
        node = (uint32_t)arrlenu(profile->nodes);
        struct profile_node added = {parent, frame, profile->nodes[parent].depth + 1, 0, 0};
        arrput(profile->nodes, added);
        must(idmap_put(&profile->children, key, node));
    }
    return node;
}

static bool is_same_request(struct request a, struct request b)
{
    return (a.route && b.route ? strcmp(a.route, b.route) == 0 : a.route == b.route) &&
           memcmp(&a.ids, &b.ids, sizeof(a.ids)) == 0;
}

uint32_t profile_request(struct profile *profile, struct request request)
{
    if (!request.route && !trace_ids_are_set(request.ids) && !request.ids.span)
        return 0;
    uint64_t key = hash_bytes(0, request.route, request.route ? strlen(request.route) : 0);
    key = hash_bytes(key, &request.ids, sizeof(request.ids)) | 1;
    uint32_t id = (uint32_t)idmap_get(&profile->request_index, key);
    if (id && is_same_request(profile->requests[id - 1], request))
        return id;
    arrput(profile->requests, request);
    must(idmap_put(&profile->request_index, key, arrlenu(profile->requests)));
    return (uint32_t)arrlenu(profile->requests);
}

void profile_weigh(struct profile *profile, uint32_t node, uint32_t request, uint64_t weight)
{
    profile->nodes[node].self += weight;
    if (!request || !weight)
        return;
    uint64_t place = idmap_get(&profile->request_weight_index, idmap_pair(node, request));
    if (!place) {
        arrput(profile->request_weights, ((struct request_weight){node, request, 0}));
        place = arrlenu(profile->request_weights);
        must(idmap_put(&profile->request_weight_index, idmap_pair(node, request), place));
    }
    profile->request_weights[place - 1].weight += weight;
}

uint32_t *profile_add_stacks(struct profile *profile, const struct profile *from)
{
    uint32_t *frames = xcalloc(arrlenu(from->frames), sizeof(*frames));
    uint32_t *nodes = xcalloc(arrlenu(from->nodes), sizeof(*nodes));
    for (size_t i = 0; i < arrlenu(from->frames); i++)
        frames[i] = profile_frame(profile, from->frames[i].is);
    for (size_t i = 1; i < arrlenu(from->nodes); i++)
        nodes[i] =
            profile_child(profile, nodes[from->nodes[i].parent], frames[from->nodes[i].frame]);
    free(frames);
    return nodes;
}

static uint32_t *identity_permutation(size_t count)
{
    uint32_t *indexes = xcalloc(count, sizeof(*indexes));
    for (uint32_t i = 0; i < count; i++)
        indexes[i] = i;
    return indexes;
}

/* Orders parents before their children, and keeps siblings together with the heaviest first. */
static int compare_nodes(const void *a, const void *b, void *context)
{
    const struct profile *profile = context;
    const struct profile_node *left = &profile->nodes[*(const uint32_t *)a];
    const struct profile_node *right = &profile->nodes[*(const uint32_t *)b];
    int order = COMPARE(left->parent, right->parent);
    if (!order)
        order = COMPARE(right->total, left->total);
    return order ? order
                 : strcmp(profile->frames[left->frame].label, profile->frames[right->frame].label);
}

static void reorder_nodes(struct profile *profile)
{
    struct profile_node *nodes = profile->nodes;
    size_t count = arrlenu(nodes);
    uint32_t *subtree_size = xcalloc(count, sizeof(uint32_t));
    nodes[PROFILE_ROOT].total = 0;
    for (size_t i = count - 1; i > PROFILE_ROOT; i--) {
        nodes[i].total += nodes[i].self;
        subtree_size[i] += nodes[i].total > 0;
        nodes[nodes[i].parent].total += nodes[i].total;
        subtree_size[nodes[i].parent] += subtree_size[i];
    }

    uint32_t *order = identity_permutation(count);
    qsort_r(order + 1, count - 1, sizeof(*order), compare_nodes, profile);
    uint32_t *position = xcalloc(count, sizeof(uint32_t));
    uint32_t *placed_below = xcalloc(count, sizeof(uint32_t));
    struct profile_node *sorted = NULL;
    arrput(sorted, nodes[PROFILE_ROOT]);
    arrsetlen(sorted, (size_t)subtree_size[PROFILE_ROOT] + 1);
    for (size_t i = 1; i < count; i++) {
        struct profile_node node = nodes[order[i]];
        if (node.total == 0)
            continue;
        position[order[i]] = position[node.parent] + 1 + placed_below[node.parent];
        placed_below[node.parent] += subtree_size[order[i]];
        node.parent = position[node.parent];
        sorted[position[order[i]]] = node;
    }
    for (size_t i = 0; i < arrlenu(profile->timeline); i++)
        profile->timeline[i].node = position[profile->timeline[i].node];
    for (size_t i = 0; i < arrlenu(profile->request_weights); i++)
        profile->request_weights[i].node = position[profile->request_weights[i].node];
    arrfree(profile->nodes);
    profile->nodes = sorted;
    free(subtree_size);
    free(order);
    free(position);
    free(placed_below);
}

bool *profile_outermost_nodes(const struct profile *profile)
{
    bool *outermost = xcalloc(arrlenu(profile->nodes), sizeof(bool));
    uint32_t *times_above = xcalloc(arrlenu(profile->frames), sizeof(uint32_t));
    for (uint32_t node = 1; node < arrlenu(profile->nodes); node++) {
        for (uint32_t left = node - 1; left != profile->nodes[node].parent;
             left = profile->nodes[left].parent)
            times_above[profile->nodes[left].frame]--;
        outermost[node] = times_above[profile->nodes[node].frame]++ == 0;
    }
    free(times_above);
    return outermost;
}

static int compare_frames(const void *a, const void *b, void *context)
{
    const struct profile_frame *frames = context;
    const struct profile_frame *left = &frames[*(const uint32_t *)a];
    const struct profile_frame *right = &frames[*(const uint32_t *)b];
    int order = COMPARE(right->self, left->self);
    if (!order)
        order = COMPARE(right->total, left->total);
    return order ? order : strcmp(left->label, right->label);
}

static void reorder_frames(struct profile *profile)
{
    bool *outermost = profile_outermost_nodes(profile);
    for (size_t i = 1; i < arrlenu(profile->nodes); i++) {
        const struct profile_node *node = &profile->nodes[i];
        profile->frames[node->frame].self += node->self;
        profile->frames[node->frame].total += outermost[i] ? node->total : 0;
    }
    free(outermost);

    size_t count = arrlenu(profile->frames);
    uint32_t *order = identity_permutation(count);
    qsort_r(order, count, sizeof(*order), compare_frames, profile->frames);
    uint32_t *position = xcalloc(count, sizeof(uint32_t));
    struct profile_frame *sorted = NULL;
    for (uint32_t i = 0; i < count && profile->frames[order[i]].total > 0; i++) {
        position[order[i]] = i;
        arrput(sorted, profile->frames[order[i]]);
    }
    for (size_t i = arrlenu(sorted); i < count; i++)
        arrfree(profile->frames[order[i]].may_include);
    for (size_t i = 1; i < arrlenu(profile->nodes); i++)
        profile->nodes[i].frame = position[profile->nodes[i].frame];
    arrfree(profile->frames);
    profile->frames = sorted;
    free(order);
    free(position);
}

void profile_finish(struct profile *profile)
{
    shfree(profile->labels);
    idmap_free(&profile->children);
    idmap_free(&profile->timeline_index);
    idmap_free(&profile->request_index);
    idmap_free(&profile->request_weight_index);
    reorder_nodes(profile);
    reorder_frames(profile);
}

void profile_scale(struct profile *profile, double factor)
{
    double left_over = 0.5;
    arrfree(profile->request_weights);
    for (size_t i = 0; i < arrlenu(profile->nodes); i++) {
        struct profile_node *node = &profile->nodes[i];
        double exact = (double)node->self * factor + left_over;
        node->self = exact < (double)INT64_MAX ? (uint64_t)exact : INT64_MAX;
        node->total = 0;
        left_over = exact < (double)INT64_MAX ? exact - (double)node->self : 0;
    }
    for (size_t i = 0; i < arrlenu(profile->frames); i++)
        profile->frames[i].self = profile->frames[i].total = 0;
    profile_finish(profile);
}

void profile_pair(const struct profile *first, const struct profile *second, struct profile *both)
{
    profile_init(both);
    for (unsigned side = 0; side < 2; side++) {
        const struct profile *from = side ? second : first;
        uint32_t *nodes = profile_add_stacks(both, from);
        for (size_t i = 1; i < arrlenu(from->nodes); i++) {
            struct profile_node node = from->nodes[i];
            both->nodes[nodes[i]].self += node.self;
            if (node.self)
                arrput(both->timeline, ((struct timed_weight){
                                           .node = nodes[i], .time = side, .weight = node.self}));
        }
        free(nodes);
    }
    profile_finish(both);
}

bool frame_is_applications(const struct profile_frame *frame)
{
    enum frame_author author = frame->is.author ? frame->is.author : author_by_name(frame->is.name);
    return frame->is.kind == FRAME_MANAGED && author == AUTHOR_USER;
}

bool frame_is_runtime_work(const struct profile_frame *frame, enum runtime_work work)
{
    return frame->is.kind == FRAME_RUNTIME && strcmp(frame->label, runtime_work_name(work)) == 0;
}

/*
 * A method that completes a task also runs the code that awaited the task, and that time should not
 * count as the method's own.
 */
static bool runs_others(const struct profile_frame *frame)
{
    return strcmp(frame->is.name, "System.Threading.Tasks.Task.RunContinuations") == 0;
}

uint32_t *profile_sites(const struct profile *profile)
{
    uint32_t *sites = xcalloc(arrlenu(profile->nodes), sizeof(*sites));
    bool *is_own = xcalloc(arrlenu(profile->frames), sizeof(*is_own));
    for (size_t i = 0; i < arrlenu(profile->frames); i++)
        is_own[i] = frame_is_applications(&profile->frames[i]);
    for (size_t i = 1; i < arrlenu(profile->nodes); i++) {
        struct profile_node node = profile->nodes[i];
        bool inherits = node.parent != PROFILE_ROOT && is_own[sites[node.parent]] &&
                        !is_own[node.frame] && !runs_others(&profile->frames[node.frame]);
        sites[i] = inherits ? sites[node.parent] : node.frame;
    }
    free(is_own);
    return sites;
}

/* Marks the frames that match the pattern, and returns whether there is any. */
static bool find_frames(const struct profile *profile, const char *pattern, enum name_kind kind,
                        bool *matches)
{
    bool found = false;
    for (size_t i = 0; i < arrlenu(profile->frames); i++)
        found |= matches[i] = name_matches(pattern, profile->frames[i].is.name, kind);
    return found;
}

void profile_callers(const struct profile *profile, const char *pattern, struct profile *callers)
{
    profile_init(callers);
    /* Labels are unique, so every frame gets the index that it has in `profile`. */
    bool *matches = xcalloc(arrlenu(profile->frames), sizeof(bool));
    for (size_t i = 0; i < arrlenu(profile->frames); i++)
        profile_frame(callers, profile->frames[i].is);
    /*
     * The calls view names a generic method as it is declared, without type arguments, so we try
     * that spelling too.
     */
    if (!find_frames(profile, pattern, NAME_OF_INSTANCE, matches))
        find_frames(profile, pattern, NAME_AS_DECLARED, matches);
    bool *outermost = profile_outermost_nodes(profile);
    for (uint32_t node = 1; node < arrlenu(profile->nodes); node++) {
        if (!outermost[node] || !matches[profile->nodes[node].frame])
            continue;
        uint32_t end = PROFILE_ROOT;
        for (uint32_t up = node; up != PROFILE_ROOT; up = profile->nodes[up].parent)
            end = profile_child(callers, end, profile->nodes[up].frame);
        callers->nodes[end].self += profile->nodes[node].total;
    }
    free(outermost);
    free(matches);
    profile_finish(callers);
}
