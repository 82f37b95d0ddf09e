/*
 * One row for each collector. The option of `record` and `env`, the agent's setting, the view and
 * the names in every export all follow from the row. collector_descriptor.h explains the fields.
 *
 * COLLECTOR(id, name, view code, fields...) describes the agent's `id_collector`, and gives the CLI
 * an `id_view`. The name is that of the option, the setting and the view. The view code is
 * `generic`, or WORD if a file in cli/analysis defines a `struct view_code WORD_view_code`.
 *
 * KIND(constant, number) declares a kind of aggregate that the next row's view reads. Recordings
 * store the number, so it must never change or be used again. docs/adding-a-collector.md walks
 * through the last row.
 *
 * A report opens with the first view that was recorded. A collector comes before the one that it
 * builds on, because it has to be running before that one starts.
 */
#ifndef CORSCOPE_SHARED_FORMAT_COLLECTOR_TABLE_H
#define CORSCOPE_SHARED_FORMAT_COLLECTOR_TABLE_H

/* clang-format off */
#define EACH_COLLECTOR(COLLECTOR, KIND) \
    COLLECTOR(requests, "requests", requests, \
        .option = {.help = "why requests are slow: each route's latency, and what its requests " \
                           "run and await (100 Hz)", \
                   .value = "[=HZ]", .usual = USUAL_REQUESTS_HZ, .highest = MAX_WALL_HZ}, \
        .view = {.title = "Requests", .unit = UNIT_NANOSECONDS}, \
        .lane = {.label = "Requests", .colour = "group", .busy = "requests"}, \
        .pprof = {.count = "request_samples", .amount = "request_time"}, \
        .pyroscope = "requests", \
        .noise = {.speed = 0.13, .own = 0.04, .own_by_load = 0.06, .load_power = 1, \
                  .least = 100e6, .least_by_load = 1, .least_share = 0.06}) \
    \
    COLLECTOR(cpu, "cpu", cpu, \
        .option = {.help = "where threads spend CPU time (the default; 100 Hz)", \
                   .value = "[=HZ]", .usual = 100, .highest = 100000}, \
        .view = {.title = "CPU", .unit = UNIT_NANOSECONDS}, \
        .lane = {.label = "CPU", .colour = "application", .busy = "cores"}, \
        .pprof = {.count = "cpu_samples", .amount = "cpu"}, .pyroscope = "process_cpu", \
        .noise = {.speed = 0.13, .own = 0.04, .least = 100e6, .least_by_load = 0.2, \
                  .least_share = 0.06, .goes_by_shares = true}) \
    \
    COLLECTOR(wall, "wall", wall, \
        .option = {.help = "where all threads are, running or waiting (50 Hz)", \
                   .value = "[=HZ]", .usual = 50, .highest = MAX_WALL_HZ}, \
        .view = {.title = "Wall clock", .unit = UNIT_NANOSECONDS}, \
        .lane = {.label = "Threads", .colour = "thread"}, \
        .pprof = {.count = "wall_samples", .amount = "wall"}, .pyroscope = "wall", \
        .noise = {.speed = 0.13, .own = 0.04, .own_by_load = 0.06, .load_power = 1, \
                  .least = 100e6, .least_by_load = 1, .least_share = 0.06}) \
    \
    COLLECTOR(live, "live", live, \
        .option = {.help = "which of those objects stay alive: the leak finder. `collect` ends " \
                           "with a full collection, and so counts no dead object", \
                   .value = "[=collect]", \
                   .usual = LIVE_SAMPLED, .word = "collect", .word_setting = LIVE_COLLECTING}, \
        .builds_on = DESCRIPTOR_OF(alloc), \
        .view = {.title = "Live objects", .unit = UNIT_BYTES, .is_state = true}, \
        .pprof = {.count = "inuse_objects", .amount = "inuse_space"}, .pyroscope = "memory", \
        .noise = {.own = 0.03, .least = 500000, .least_share = 0.05}) \
    \
    COLLECTOR(alloc, "alloc", alloc, \
        .option = {.help = "who allocates what, by samples; at launch, `exact` counts all", \
                   .value = "[=exact]", .usual = ALLOC_RANDOM, .word = "exact", \
                   .word_setting = ALLOC_EXACT}, \
        .view = {.title = "Allocations", .unit = UNIT_BYTES}, \
        .lane = {.label = "Allocation", .colour = "framework"}, \
        .pprof = {.count = "alloc_samples", .amount = "alloc_size"}, .pyroscope = "memory") \
    \
    KIND(AGGREGATE_NATIVE_SURVIVAL, 36) \
    KIND(AGGREGATE_NATIVE_DEATH, 37) \
    KIND(AGGREGATE_EARLIER_NATIVE_SURVIVAL, 38) \
    COLLECTOR(native_live, "native-live", native_live, \
        .view = {.title = "Live native memory", .unit = UNIT_BYTES, .is_state = true}, \
        .pprof = {.count = "inuse_objects", .amount = "inuse_space"}, \
        .pyroscope = "native_memory", \
        .noise = {.own = 0.03, .least = 1000000, .least_share = 0.05}) \
    \
    KIND(AGGREGATE_NATIVE_ALLOCATION, 35) \
    COLLECTOR(native_alloc, "native-alloc", native_alloc, \
        .option = {.help = "who allocates native memory, and whose is still there"}, \
        .builds_on = DESCRIPTOR_OF(native_live), \
        .view = {.title = "Native allocations", .unit = UNIT_BYTES}, \
        .lane = {.label = "Native allocation", .colour = "native"}, \
        .pprof = {.count = "alloc_samples", .amount = "alloc_size"}, \
        .pyroscope = "native_memory") \
    \
    COLLECTOR(heap, "heap", heap, \
        .view = {.title = "Heap", .unit = UNIT_BYTES, .is_state = true, .has_no_lines = true}, \
        .pprof = {.count = "inuse_objects", .amount = "inuse_space"}, \
        .noise = {.own = 0.01, .least = 50000, .least_share = 0.02}) \
    \
    COLLECTOR(exceptions, "exceptions", exceptions, \
        .option = {.help = "every throw: its type, stack and message, and who caught it"}, \
        .view = {.title = "Exceptions", .unit = UNIT_COUNT}, \
        .lane = {.label = "Exceptions", .colour = "marker"}, \
        .pprof = {.count = "exception"}, .pyroscope = "exception", \
        .noise = {.is_exact = true}) \
    \
    COLLECTOR(gc, "gc", gc, \
        .option = {.help = "every collection and pause"}, \
        .view = {.title = "GC", .unit = UNIT_COUNT, .has_exact_times = true}, \
        .pprof = {.count = "collections"}, \
        .noise = {.own = 0.05, .least = 2, .least_share = 0.15}) \
    \
    COLLECTOR(jit, "jit", jit, \
        .option = {.help = "compiling, inlining and loading: why start-up is slow"}, \
        .view = {.title = "JIT and loading", .unit = UNIT_NANOSECONDS, .has_no_lines = true}, \
        .lane = {.label = "JIT", .colour = "native"}, \
        .pprof = {.count = "compilations", .amount = "compile_time"}, \
        .noise = {.speed = 0.2, .own = 0.1, .own_by_load = 0.1, .load_power = 1.3, \
                  .least = 100e6, .least_by_load = 1.3, .least_share = 0.1}) \
    \
    COLLECTOR(locks, "locks", locks, \
        .option = {.help = "waiting for locks, tasks, semaphores and events"}, \
        .view = {.title = "Locks and waits", .unit = UNIT_NANOSECONDS}, \
        .lane = {.label = "Blocked", .colour = "stub"}, \
        .pprof = {.count = "lock_count", .amount = "lock_time"}, .pyroscope = "lock") \
    \
    COLLECTOR(calls, "calls", calls, \
        .option = {.help = "exact counts and times of these methods' calls, such as 'Shop.*'; " \
                           "repeat it for more, and '!Shop.Log.*' excludes", \
                   .value = "PATTERN"}, \
        .view = {.title = "Calls", .unit = UNIT_NANOSECONDS, .has_no_lines = true}, \
        .pprof = {.count = "calls", .amount = "call_time"}, \
        .noise = {.speed = 0.13, .own = 0.04, .own_by_load = 0.1, .load_power = 1, \
                  .least = 100e6, .least_by_load = 1, .least_share = 0.06, \
                  .goes_by_shares = true}) \
    \
    COLLECTOR(callbacks, "callbacks", callbacks, \
        .option = {.help = "a log and counts of the runtime's callbacks, of these families: " \
                           "appdomain assembly module class jit thread suspend gc exception " \
                           "remoting com profiler eventpipe; and, only if named because they " \
                           "slow the program, transition object heap-walk", \
                   .value = "[=LIST]", .usual = ALL_FAMILIES & ~INTRUSIVE_FAMILIES}, \
        .view = {.title = "Callbacks", .unit = UNIT_COUNT, .has_no_lines = true}, \
        .pprof = {.count = "callbacks"}) \
    \
    KIND(AGGREGATE_COUNTED_EVENT, 39) \
    COLLECTOR(perf_event, "perf-event", generic, \
        .option = {.help = "which code causes cycles, instructions, cache-misses, branch-misses " \
                           "or page-faults, where the machine can count them", \
                   .value = "EVENT", .word = COUNTED_EVENT_NAMES}, \
        .view = {.title = "Perf events", .unit = UNIT_COUNT, .kind = AGGREGATE_COUNTED_EVENT, \
                 .subject = "Event", .has_exact_times = true}, \
        .lane = {.label = "Perf events"}, \
        .pprof = {.count = "events"}) \
    \
    KIND(AGGREGATE_THREAD_STARTER, 34) \
    COLLECTOR(thread_starts, "thread-starts", generic, \
        .option = {.help = "which code starts threads"}, \
        .view = {.title = "Thread starts", .unit = UNIT_COUNT, .kind = AGGREGATE_THREAD_STARTER}, \
        .lane = {.label = "Thread starts"}, \
        .pprof = {.count = "thread_starts"})

/* The events view is made from an EventPipe trace, so the agent has no collector for it. */
#define EACH_DESCRIPTOR(ROW, KIND) \
    EACH_COLLECTOR(ROW, KIND) \
    ROW(events, "events", events, \
        .view = {.title = "Events", .unit = UNIT_COUNT, .has_no_lines = true, \
                 .is_from_trace = true}, \
        .lane = {.label = "Events", .colour = "group"}, \
        .pprof = {.count = "events"})
/* clang-format on */

/*
 * The lists that users see in another order than the table's. Each begins with the collectors named
 * here and goes on with the rest, so a new row needs no mention.
 */
#define OPTION_ORDER "requests cpu wall alloc live native-alloc"
#define SETTING_ORDER "cpu wall exceptions gc jit locks callbacks calls alloc live"
#define PUSH_ORDER "requests cpu wall alloc live native-alloc native-live locks exceptions"
#define LANE_ORDER "requests cpu wall alloc native-alloc exceptions locks jit"

#endif
