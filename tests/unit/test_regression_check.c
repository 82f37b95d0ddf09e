/* The gate's rates of false alarms and of misses, on runs whose noise is drawn at random. */
#include "cli/analysis/regression_check.h"
#include "unit.h"

#include <math.h>

enum { TRIALS = 500, PERIOD_NS = 4000000 };

static const char *const names[] = {"Shop.Price", "Shop.Parse", "Shop.Render", "Shop.Store"};
static const double shares[] = {0.4, 0.3, 0.2, 0.1};

static double uniform(void)
{
    return ((double)random_below(1 << 30) + 0.5) / (1 << 30);
}

static double factor_with_deviation(double deviation)
{
    return exp(deviation * sqrt(-2 * log(uniform())) * cos(2 * M_PI * uniform()));
}

struct program {
    double samples;
    double price; /* these two are factors on the work */
    double all;
};

/* On a machine whose speed varies by 8%, and by 2% more for each method. */
static struct regression_run run_of(struct program program)
{
    double ends[COUNT_OF(names)];
    double counts[COUNT_OF(names)] = {0};
    double sum = 0;
    for (size_t i = 0; i < COUNT_OF(names); i++)
        ends[i] = sum += shares[i] * (i ? 1 : program.price) * factor_with_deviation(0.02);
    long samples = lround(program.samples * sum * program.all * factor_with_deviation(0.08));
    for (long n = 0; n < samples; n++) {
        size_t i = 0;
        for (double point = uniform() * sum; i + 1 < COUNT_OF(names) && ends[i] < point;)
            i++;
        counts[i]++;
    }
    const double period = PERIOD_NS;
    struct regression_run run = {
        .type = &cpu_view, .total = {(double)samples * period, 0}, .slowdown = 1};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        struct estimate own = {counts[i] * period,
                               counts[i] * (1 - counts[i] / (double)samples) * period * period};
        shput(run.methods, (char *)names[i],
              ((struct run_method){.own = own, .total = own, .is_applications = true}));
    }
    return run;
}

struct rates {
    double failed;
    double silent;
};

static struct rates rates_of(struct program later, int runs)
{
    struct rates rates = {0};
    for (int trial = 0; trial < TRIALS; trial++) {
        struct regression_run *sides[2] = {0};
        for (int i = 0; i < runs; i++) {
            arrput(sides[0], run_of((struct program){later.samples, 1, 1}));
            arrput(sides[1], run_of(later));
        }
        struct verdict verdict = regression_check(sides[0], sides[1], 0.1, false);
        rates.failed += (double)verdict.failed / TRIALS;
        rates.silent += (double)(!verdict.failed && !verdict.is_in_doubt) / TRIALS;
        free(verdict.text);
        table_free(verdict.table);
        for (int side = 0; side < 2; side++) {
            for (int i = 0; i < runs; i++)
                regression_run_free(&sides[side][i]);
            arrfree(sides[side]);
        }
    }
    return rates;
}

TEST(equal_runs_fail_at_most_one_time_in_fifty)
{
    assert_true(rates_of((struct program){100, 1, 1}, 1).failed <= 0.02);
    assert_true(rates_of((struct program){1000, 1, 1}, 1).failed <= 0.02);
    assert_true(rates_of((struct program){5000, 1, 1}, 1).failed <= 0.02);
    assert_true(rates_of((struct program){1000, 1, 1}, 3).failed <= 0.02);
}

TEST(a_method_with_two_fifths_that_is_slower_by_three_tenths_fails_19_times_in_20)
{
    assert_true(rates_of((struct program){1000, 1.3, 1}, 3).failed >= 0.95);
}

TEST(a_program_that_is_slower_throughout_does_not_pass_in_silence)
{
    assert_true(rates_of((struct program){1000, 1, 1.3}, 1).silent <= 0.05);
    assert_true(rates_of((struct program){1000, 1, 2}, 1).failed >= 0.95);
    assert_true(rates_of((struct program){1000, 1, 1.4}, 5).failed >= 0.95);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(equal_runs_fail_at_most_one_time_in_fifty),
        cmocka_unit_test(
            a_method_with_two_fifths_that_is_slower_by_three_tenths_fails_19_times_in_20),
        cmocka_unit_test(a_program_that_is_slower_throughout_does_not_pass_in_silence),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
