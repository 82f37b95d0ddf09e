/* The time that a thread's samples stand for, when its perf event fires too often. */
#include "unit.h"

#include "agent/sampling/linux/cpu_timer.h"
#include "agent/sampling/samples.h"
#include "shared/base/clock.h"

#include <fcntl.h>
#include <unistd.h>

#define PERIOD_NS (4 * NS_PER_MS)

enum { PERIODS = 150, NO_TIMER = -1, NO_EVENT = 1000000 };

static uint64_t sampled_ns;

void samples_capture(const machine_context *context, uint32_t thread_slot, uint64_t cpu_time,
                     bool is_in_kernel)
{
    (void)is_in_kernel;
    (void)context;
    (void)thread_slot;
    sampled_ns += cpu_time;
}

/* Spends a little time in the kernel and some more outside it, so that ticks find us in both. */
static void work(int zeros)
{
    static char bytes[1 << 18];
    assert_int_equal(read(zeros, bytes, sizeof(bytes)), sizeof(bytes));
    for (volatile int i = 0; i < 10000; i++) {
    }
}

/*
 * An event's clock runs on while a hypervisor keeps the processor from us. We play the kernel's
 * part, with an event that fires twice in each period of our CPU time.
 */
TEST(stolen_time_is_not_sampled)
{
    const uint64_t interval = PERIOD_NS / 2;
    int zeros = open("/dev/zero", O_RDONLY | O_CLOEXEC);
    cpu_timers.period_ns = cpu_timers.tick_ns = PERIOD_NS;
    cpu_timers.perf_clocks[0] = (struct perf_clock){NO_EVENT, 0, PERIOD_NS};
    cpu_timer_start(&cpu_timers.by_slot[0], gettid(), NO_TIMER, false);
    cpu_timers.by_slot[0].has_perf_clock = true;
    uint64_t start = clock_ns(CLOCK_THREAD_CPUTIME_ID), used = 0, next_event = interval;
    machine_context in_work, elsewhere = {0};
    getcontext(&in_work);
    while (used < PERIODS * PERIOD_NS) {
        work(zeros);
        cpu_timer_handler(SIGURG, &(siginfo_t){.si_code = SI_TIMER, .si_timerid = NO_TIMER},
                          &in_work);
        used = clock_ns(CLOCK_THREAD_CPUTIME_ID) - start;
        for (; next_event <= used; next_event += interval)
            cpu_timer_handler(SIGURG, &(siginfo_t){.si_code = POLL_IN, .si_fd = NO_EVENT},
                              &elsewhere);
    }
    close(zeros);
    assert_in_range(sampled_ns, used - 5 * PERIOD_NS, used + 5 * PERIOD_NS);
}

/* Returns the time of the event's next sample, after ticks have sampled so many periods early. */
static uint64_t next_sample_after_excess(uint64_t periods)
{
    struct cpu_timer *timer = &cpu_timers.by_slot[0];
    cpu_timers.period_ns = cpu_timers.tick_ns = PERIOD_NS;
    cpu_timers.perf_clocks[0] = (struct perf_clock){NO_EVENT, 0, PERIOD_NS};
    cpu_timer_start(timer, gettid(), NO_TIMER, true);
    timer->periods_sampled = periods;
    sampled_ns = 0;
    cpu_timer_handler(SIGURG, &(siginfo_t){.si_code = POLL_IN, .si_fd = NO_EVENT},
                      &(machine_context){0});
    return sampled_ns;
}

TEST(the_code_after_a_run_of_kernel_ticks_keeps_its_samples)
{
    assert_int_equal(next_sample_after_excess(4), PERIOD_NS);
    assert_int_equal(next_sample_after_excess(8), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(stolen_time_is_not_sampled),
        cmocka_unit_test(the_code_after_a_run_of_kernel_ticks_keeps_its_samples),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
