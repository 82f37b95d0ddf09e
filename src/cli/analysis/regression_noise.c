/*
 * Equal runs differ for four reasons. Sampling adds random error. The machine's speed changes all
 * methods alike. Its caches and the JIT's timing change each method by itself. Other programs slow
 * down whatever is timed by the clock. With one run on each side we can measure only the first and
 * the last, so for the other two we assume a shared machine. Each further run replaces part of that
 * assumption with the spread that we observe.
 */
#include "cli/analysis/regression_noise.h"

#include "cli/support/memory.h"
#include "shared/base/clock.h"

#include <math.h>

/*
 * The margin, in standard deviations. We check several methods at once, so the usual two would give
 * too many false alarms.
 */
#define CERTAINTY 3.0

/*
 * If the rest of the program takes less than this share of its earlier time, we assume that its
 * code was improved, and not that the machine was faster.
 */
#define FASTEST_MACHINE 0.9

/*
 * A trace or an old recording does not have the machine's load, so we allow for this much slowdown.
 */
#define UNKNOWN_SLOWDOWN 4.0

/* The deviation of a method whose speed depends on the caches and the allocator. */
#define MEMORY_DEVIATION 0.15

/* Our assumptions about noise weigh as much as this many measured runs. */
#define ASSUMED_RUNS 2.0

/* These suit waits that are timed by the clock, events that are counted, and sampled bytes. */
static const struct noise_model usual_models[] = {
    [UNIT_NANOSECONDS] = {.speed = 0.15,
                          .own = 0.1,
                          .own_by_load = 0.2,
                          .load_power = 1.5,
                          .least = 60 * (double)NS_PER_MS,
                          .least_by_load = 1.3,
                          .least_share = 0.1},
    [UNIT_COUNT] = {.own = 0.1, .least = 600, .least_share = 0.1},
    [UNIT_BYTES] = {.own = 0.02, .least = 50000, .least_share = 0.02},
};

static struct noise_model model_of(const struct view_type *type)
{
    const struct collector_descriptor *descriptor = type->descriptor;
    struct noise_model own = descriptor->noise;
    bool is_given = own.is_exact || own.speed > 0 || own.own > 0 || own.least > 0;
    return is_given ? own : usual_models[descriptor->view.unit];
}

bool regression_depends_on_speed(const struct view_type *type)
{
    return model_of(type).speed > 0;
}

/* The means of a side's runs. */
struct means {
    double runs;
    double part;
    double rest;
    double variance;
    double slowdown;
    bool is_parallel;
};

static double rest_of(struct observation one)
{
    return fmax(one.run->total.weight - one.part.weight, 0);
}

static struct means means_of(const struct observation *side, double unknown_slowdown)
{
    struct means means = {.runs = (double)arrlenu(side)};
    for (size_t i = 0; i < arrlenu(side); i++) {
        means.part += side[i].part.weight / means.runs;
        means.rest += rest_of(side[i]) / means.runs;
        means.variance += side[i].part.variance / means.runs;
        means.slowdown +=
            (side[i].run->slowdown > 0 ? side[i].run->slowdown : unknown_slowdown) / means.runs;
        means.is_parallel |= side[i].run->is_parallel;
    }
    return means;
}

double regression_mean(const struct observation *side)
{
    return means_of(side, 1).part;
}

static double square(double x)
{
    return x * x;
}

/*
 * Returns, from 0 to 1, how far we trust the rest of the program as a measure of the machine's
 * speed. It is the regression slope of this part's noise on the rest's noise. A small rest says
 * little, so a program with one hot method is checked by that method's plain weight.
 */
static double trust_in_rest(const struct noise_model *model, double part, double rest,
                            double sampling, double least)
{
    double shared = square(model->speed) - sampling / (part * rest);
    double all = square(model->speed) + square(model->own) +
                 (sampling + square(least / CERTAINTY)) / square(rest);
    return fmax(shared, 0) / all;
}

/*
 * Returns the sum of squared deviations of a side's runs, after scaling each run to the side's mean
 * speed.
 */
static double spread_of(const struct observation *side, struct means means, double trust)
{
    double sum = 0;
    double squares = 0;
    for (size_t i = 0; i < arrlenu(side); i++) {
        double rest = rest_of(side[i]);
        double weight = side[i].part.weight * (rest > 0 ? pow(means.rest / rest, trust) : 1);
        sum += weight;
        squares += square(weight);
    }
    return squares - square(sum) / means.runs;
}

/*
 * Returns the margin for sampling error, in standard deviations. CPU samples are scarce, so in that
 * view we accept one false alarm in 50 and divide it among the methods by weight. That gives the
 * heaviest methods the tightest margins.
 */
static double certainty_of_sampling(const struct view_type *type, double share)
{
    const double most = 4;
    return type == &cpu_view ? fmin(2.2 - 0.32 * log(share), most) : most;
}

/*
 * Returns, from 0 to 1, how much of MEMORY_DEVIATION to assume. We assume all of it for framework
 * code in a parallel program, where threads slow each other down. Any other method may wait for
 * memory too, but assuming that for the heaviest ones would let the most important regressions
 * pass.
 */
static double memory_noise_share(const struct observations *observed, struct means before,
                                 struct means after)
{
    const double light = 0.29;
    const double heavy = 0.34;
    double share = before.part / fmax(before.part + before.rest, 1);
    if ((before.is_parallel || after.is_parallel) && !observed->is_own_code)
        return 1;
    return fmin(fmax((heavy - share) / (heavy - light), 0), 1);
}

struct expectation regression_expect(const struct observations *observed)
{
    const struct view_type *type = observed->sides[0]->run->type;
    struct noise_model model = model_of(type);
    struct means before = means_of(observed->sides[0], 1);
    struct means after = means_of(observed->sides[1], UNKNOWN_SLOWDOWN);
    double part = (before.part + after.part) / 2;
    double rest = (before.rest + after.rest) / 2;
    double sampling = before.variance / before.runs + after.variance / after.runs;
    double load = log(fmax(before.slowdown, after.slowdown));
    double least_of_whole = model.load_power > 0
                                ? model.least_share * (1 + load) * (after.part + after.rest)
                                : model.least_share * (before.part + before.rest);
    double least = fmax(model.least * (observed->is_applications ? 1 : 3) *
                            pow(after.slowdown, model.least_by_load),
                        least_of_whole);
    model.own += model.own_by_load * load;
    if (model.speed > 0)
        model.own = fmax(model.own, MEMORY_DEVIATION * memory_noise_share(observed, before, after));

    bool has_rest = model.goes_by_shares && before.rest > 0 && after.rest > 0;
    double trust = has_rest ? trust_in_rest(&model, part, rest, sampling, least) : 0;
    double by_rest = has_rest ? fmax(after.rest / before.rest, FASTEST_MACHINE) : 1;
    double by_load = pow(fmax(after.slowdown / before.slowdown, 1), model.load_power);
    double expected = before.part * pow(by_rest, trust) * pow(by_load, 1 - trust);

    /*
     * A sample that lands in this part is missing from the rest, so sampling error moves their
     * ratio twice.
     */
    double leverage = has_rest ? 1 + trust * part / rest : 1;
    double deviation = hypot((1 - trust) * model.speed, model.own * hypot(1, trust));
    double machine = fmax(expected * expm1(CERTAINTY * deviation), least);
    double freedom = before.runs + after.runs - 2;
    if (freedom > 0 && !model.is_exact) {
        double spread = (spread_of(observed->sides[0], before, trust) +
                         spread_of(observed->sides[1], after, trust)) /
                        freedom;
        spread -= square(leverage) * (before.variance + after.variance) / 2;
        /*
         * A spread that is measured from few runs is itself uncertain, so we widen the margin as
         * Student's t-test does.
         */
        double measured = square(CERTAINTY + 4 / freedom) * 2 * fmax(spread, 0);
        machine = sqrt((ASSUMED_RUNS * square(machine) + freedom * measured) /
                       (ASSUMED_RUNS + freedom) * (1 / before.runs + 1 / after.runs) / 2);
    }
    double chance = certainty_of_sampling(type, part / (part + rest)) * sqrt(sampling) * leverage;
    /*
     * We take the larger of the two and do not add them, because each already has enough margin to
     * cover the other.
     */
    return (struct expectation){expected, fmax(chance, machine)};
}
