/*
 * Four things make equal runs differ: sampling; the machine's speed, which changes all methods
 * alike; its caches and the JIT's timing, which change each by itself; and other programs, which
 * stretch whatever is timed by the clock. One run a side shows only the first and the last, so the
 * others are taken to be as on a shared machine. Each further run replaces some of that assumption
 * with the spread that is really there.
 */
#include "cli/analysis/regression_noise.h"

#include "cli/support/memory.h"
#include "shared/base/clock.h"

#include <math.h>

/* In standard deviations. Several methods are judged at once, so the usual two would not do. */
#define CERTAINTY 3.0

/* If the rest of the program got faster by more than this, it was improved. */
#define FASTEST_MACHINE 0.9

/* A trace or an old recording does not tell its load, so it may have been this much worse. */
#define UNKNOWN_SLOWDOWN 4.0

/* Of a method whose speed depends on the caches and the allocator. */
#define MEMORY_DEVIATION 0.15

/* How many runs' worth of evidence the assumptions count for. */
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
 * How far the rest of the program is believed about the machine's speed, from 0 to 1: the slope of
 * the part's noise on the rest's. A rest that is small tells little, so a program with one hot
 * method is judged by its plain weight.
 */
static double trust_in_rest(const struct noise_model *model, double part, double rest,
                            double sampling, double least)
{
    double shared = square(model->speed) - sampling / (part * rest);
    double all = square(model->speed) + square(model->own) +
                 (sampling + square(least / CERTAINTY)) / square(rest);
    return fmax(shared, 0) / all;
}

/* The sum of the squares by which a side's runs differ, once each is put at the side's speed. */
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
 * CPU samples are scarce, so there one false alarm in 50 is shared out among the methods by their
 * weights, which lets the heaviest be judged most finely.
 */
static double certainty_of_sampling(const struct view_type *type, double share)
{
    const double most = 4;
    return type == &cpu_view ? fmin(2.2 - 0.32 * log(share), most) : most;
}

/*
 * From 0 to 1, how much of MEMORY_DEVIATION to assume. Threads that run side by side get in each
 * other's way in the framework. Any method may wait for memory, but assuming so of the heaviest
 * would let the regressions that matter most pass.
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

    /* A sample that falls to the part is one that the rest lacks. */
    double leverage = has_rest ? 1 + trust * part / rest : 1;
    double deviation = hypot((1 - trust) * model.speed, model.own * hypot(1, trust));
    double machine = fmax(expected * expm1(CERTAINTY * deviation), least);
    double freedom = before.runs + after.runs - 2;
    if (freedom > 0 && !model.is_exact) {
        double spread = (spread_of(observed->sides[0], before, trust) +
                         spread_of(observed->sides[1], after, trust)) /
                        freedom;
        spread -= square(leverage) * (before.variance + after.variance) / 2;
        /* A spread from few runs is uncertain itself, as in Student's test. */
        double measured = square(CERTAINTY + 4 / freedom) * 2 * fmax(spread, 0);
        machine = sqrt((ASSUMED_RUNS * square(machine) + freedom * measured) /
                       (ASSUMED_RUNS + freedom) * (1 / before.runs + 1 / after.runs) / 2);
    }
    double chance = certainty_of_sampling(type, part / (part + rest)) * sqrt(sampling) * leverage;
    /* Each has a margin of its own, which leaves room for the other. */
    return (struct expectation){expected, fmax(chance, machine)};
}
