/*
 * We estimate the variance in two ways, each as half the sum of the squared differences between
 * neighbours. Comparing single samples suits work that runs for long stretches, and comparing
 * blocks of samples suits work that repeats quickly.
 */
#include "cli/analysis/sampling_error.h"

#include "cli/support/memory.h"

#include <math.h>

enum { BLOCK = 8, LEAST_BLOCKS = 40 };

struct thread_order {
    uint32_t last_node;
    size_t samples;
    uint32_t sites[2 * BLOCK]; /* of the last two blocks, in either order */
};

static void compare_samples(const struct profile *profile, const uint32_t *sites, uint32_t from,
                            uint32_t to, struct sampling_errors *errors)
{
    if (sites[from] != sites[to]) {
        errors->own[sites[from]] += 0.5;
        errors->own[sites[to]] += 0.5;
    }
    while (from != to) {
        uint32_t *deeper = profile->nodes[from].depth > profile->nodes[to].depth ? &from : &to;
        errors->total[profile->nodes[*deeper].frame] += 0.5;
        *deeper = profile->nodes[*deeper].parent;
    }
}

/*
 * Adds half the square of the difference between each site's counts in the two blocks. That square
 * equals the sum over all pairs of the site's samples of +1 for a pair within a block, and -1 for a
 * pair across the blocks.
 */
static void compare_blocks(const uint32_t sites[2 * BLOCK], double *variances)
{
    for (int i = 0; i < 2 * BLOCK; i++) {
        for (int n = 0; n < 2 * BLOCK; n++) {
            if (sites[i] == sites[n])
                variances[sites[i]] += i / BLOCK == n / BLOCK ? 0.5 : -0.5;
        }
    }
}

struct sampling_errors sampling_errors_of(const struct profile *profile, const uint32_t *sites)
{
    size_t frames = arrlenu(profile->frames);
    struct sampling_errors errors = {xcalloc(frames, sizeof(double)),
                                     xcalloc(frames, sizeof(double))};
    double *by_blocks = xcalloc(frames, sizeof(double));
    size_t blocks = 0;
    struct idmap threads = {0};
    for (size_t i = 0; i < arrlenu(profile->timeline); i++) {
        struct timed_weight entry = profile->timeline[i];
        uint64_t key = idmap_pair(entry.pid, entry.tid) + 1;
        if (!idmap_get(&threads, key))
            must(idmap_put(&threads, key, (uintptr_t)xcalloc(1, sizeof(struct thread_order))));
        struct thread_order *thread = (struct thread_order *)(uintptr_t)idmap_get(&threads, key);
        if (thread->samples)
            compare_samples(profile, sites, thread->last_node, entry.node, &errors);
        thread->last_node = entry.node;
        thread->sites[thread->samples++ % COUNT_OF(thread->sites)] = sites[entry.node];
        if (thread->samples % BLOCK == 0 && thread->samples > BLOCK) {
            compare_blocks(thread->sites, by_blocks);
            blocks++;
        }
    }
    /*
     * Short-lived threads have too few samples for two blocks, so we assume that their samples vary
     * like the others.
     */
    size_t samples = arrlenu(profile->timeline);
    for (size_t i = 0; blocks >= LEAST_BLOCKS && blocks * BLOCK > samples / 2 && i < frames; i++)
        errors.own[i] =
            fmin(errors.own[i], by_blocks[i] * (double)samples / (double)(blocks * BLOCK));
    idmap_free_with_values(&threads);
    free(by_blocks);
    return errors;
}
