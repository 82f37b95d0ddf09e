/* Inlined methods and tiers, from a recording in memory to the lines of a folded report. */
#include "cli/export/exporter.h"
#include "cli/input/part_merger.h"
#include "unit.h"

enum { SLOW_SERVE = 1, SERVE, PARSE, INLINED_PARSE, INLINED_PEEK };

static uint32_t add_node(struct recorded_process *process, uint32_t parent, uint32_t code,
                         uint32_t offset, uint32_t periods)
{
    arrput(process->nodes,
           ((struct recorded_node){.parent = parent, .code = code, .offset = offset}));
    struct recorded_sample sample = {
        .thread = 1, .node = (uint32_t)arrlenu(process->nodes), .periods = 1};
    while (periods-- > 0)
        arrput(process->cpu.samples, sample);
    return sample.node;
}

static struct recorded_process empty_process(void)
{
    struct recorded_process process = {.command = xstrdup("shop"),
                                       .executable = xstrdup(""),
                                       .runtime_version = xstrdup(""),
                                       .cpu.period = 1};
    arrput(process.threads, ((struct recorded_thread){1, xstrdup("main")}));
    return process;
}

static void add_code(struct recorded_process *process, uint32_t kind, uint32_t tier,
                     const char *name)
{
    arrput(process->code,
           ((struct recorded_code){.kind = kind, .tier = tier, .name = xstrdup(name)}));
}

/* Serve calls Parse at first. Once it is optimised, it has Parse and Peek inlined. */
static struct recorded_process inlining_process(void)
{
    struct recorded_process process = empty_process();
    arrput(process.documents, xstrdup("Parser.cs"));
    add_code(&process, CODE_JIT, TIER_UNOPTIMISED, "Shop.Serve");
    add_code(&process, CODE_JIT, TIER_OPTIMISED, "Shop.Serve");
    add_code(&process, CODE_JIT, TIER_UNOPTIMISED, "Shop.Parse");
    add_code(&process, CODE_INLINED, TIER_UNKNOWN, "Shop.Parse");
    add_code(&process, CODE_INLINED, TIER_UNKNOWN, "Shop.Peek");
    arrput(process.code[INLINED_PARSE - 1].lines,
           ((struct recorded_line){.offset = 1, .document = 1, .number = 7}));

    add_node(&process, add_node(&process, 0, SLOW_SERVE, 5, 1), PARSE, 5, 2);
    uint32_t parse = add_node(&process, add_node(&process, 0, SERVE, 9, 4), INLINED_PARSE, 3, 8);
    add_node(&process, parse, INLINED_PEEK, 1, 16);
    return process;
}

/* Frees the process. */
static void assert_folded(struct recorded_process process, struct selection selection,
                          const char *expected)
{
    struct recording recording = {.command = xstrdup(""), .host = xstrdup("")};
    arrput(recording.processes, process);
    char *text = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&text, &size);
    struct view view;
    selection.by_count = true;
    view_build(&view, &cpu_view, &recording, &selection);
    folded_exporter.write(out, &view, &(struct export_options){0});
    fclose(out);
    assert_string_equal(text, expected);
    free(text);
    view_free(&view);
    recording_free(&recording);
}

TEST(a_method_is_one_frame_whether_it_is_inlined_or_not)
{
    assert_folded(inlining_process(), (struct selection){0},
                  "Shop.Serve 5\n"
                  "Shop.Serve;Shop.Parse 10\n"
                  "Shop.Serve;Shop.Parse;Shop.Peek 16\n");
}

TEST(tiers_tell_them_apart)
{
    assert_folded(inlining_process(), (struct selection){.by_tier = true},
                  "Shop.Serve [optimised] 4\n"
                  "Shop.Serve [optimised];Shop.Parse [inlined] 8\n"
                  "Shop.Serve [optimised];Shop.Parse [inlined];Shop.Peek [inlined] 16\n"
                  "Shop.Serve [unoptimised] 1\n"
                  "Shop.Serve [unoptimised];Shop.Parse [unoptimised] 2\n");
}

TEST(a_pattern_matches_an_inlined_frame)
{
    const char **parse = NULL;
    const char **peek = NULL;
    arrput(parse, "Shop.Parse");
    arrput(peek, "Shop.Peek");
    assert_folded(inlining_process(), (struct selection){.include = parse, .exclude = peek},
                  "Shop.Serve;Shop.Parse 10\n");
    assert_folded(inlining_process(), (struct selection){.exclude = parse}, "Shop.Serve 5\n");
    arrfree(parse);
    arrfree(peek);
}

TEST(an_inlined_frame_keeps_its_own_line_when_parts_are_merged)
{
    struct recorded_process parts[] = {empty_process(), inlining_process()};
    arrput(parts[0].documents, xstrdup("Other.cs"));
    struct recorded_process whole = {0};
    struct part_merger merger = {0};
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        part_merger_add(&merger, &whole, &parts[i]);
        process_free(&parts[i]);
    }
    part_merger_free(&merger);
    const char **peek = NULL;
    arrput(peek, "Shop.Peek");
    assert_folded(whole, (struct selection){.by_line = true, .exclude = peek},
                  "Shop.Serve 5\n"
                  "Shop.Serve;Shop.Parse (Parser.cs:7) 8\n"
                  "Shop.Serve;Shop.Parse 2\n");
    arrfree(peek);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_method_is_one_frame_whether_it_is_inlined_or_not),
        cmocka_unit_test(tiers_tell_them_apart),
        cmocka_unit_test(a_pattern_matches_an_inlined_frame),
        cmocka_unit_test(an_inlined_frame_keeps_its_own_line_when_parts_are_merged),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
