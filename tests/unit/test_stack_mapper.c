/* Addresses inside inlined code, from a recording in memory to the lines of a folded report. */
#include "cli/export/exporter.h"
#include "cli/input/part_merger.h"
#include "unit.h"

enum { MAIN = 1, SERVE = 2 };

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

/* Serve has Parse inlined at offsets 10 to 29, and Parse has Peek inlined at 20 to 24. */
static struct recorded_process inlining_process(void)
{
    struct recorded_process process = empty_process();
    arrput(process.documents, xstrdup("Parser.cs"));
    struct recorded_code serve = {.kind = CODE_JIT, .name = xstrdup("Shop.Serve")};
    arrput(serve.inlined, ((struct inlined_range){10, 20, xstrdup("Shop.Parse"), 0, 1, 7}));
    arrput(serve.inlined, ((struct inlined_range){20, 5, xstrdup("Shop.Peek"), 0, 0, 0}));
    arrput(process.code, ((struct recorded_code){.kind = CODE_JIT, .name = xstrdup("Shop.Main")}));
    arrput(process.code, serve);

    uint32_t root = add_node(&process, 0, MAIN, 0, 0);
    add_node(&process, root, SERVE, 9, 1);
    uint32_t in_parse = add_node(&process, root, SERVE, 10, 2);
    add_node(&process, root, SERVE, 24, 4);
    add_node(&process, root, SERVE, 25, 8);
    add_node(&process, root, SERVE, 30, 16);
    add_node(&process, in_parse, SERVE, 24, 32);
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

TEST(an_address_becomes_every_frame_that_is_inlined_there)
{
    assert_folded(inlining_process(), (struct selection){0},
                  "Shop.Main;Shop.Serve 17\n"
                  "Shop.Main;Shop.Serve;Shop.Parse 10\n"
                  "Shop.Main;Shop.Serve;Shop.Parse;Shop.Serve;Shop.Parse;Shop.Peek 32\n"
                  "Shop.Main;Shop.Serve;Shop.Parse;Shop.Peek 4\n");
}

TEST(a_pattern_matches_any_frame_of_an_address)
{
    const char **parse = NULL;
    const char **peek = NULL;
    arrput(parse, "Shop.Parse");
    arrput(peek, "Shop.Peek");
    assert_folded(inlining_process(), (struct selection){.include = parse, .exclude = peek},
                  "Shop.Main;Shop.Serve;Shop.Parse 10\n");
    assert_folded(inlining_process(), (struct selection){.exclude = parse},
                  "Shop.Main;Shop.Serve 17\n");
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
                  "Shop.Main;Shop.Serve 17\n"
                  "Shop.Main;Shop.Serve;Shop.Parse (Parser.cs:7) 10\n");
    arrfree(peek);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_address_becomes_every_frame_that_is_inlined_there),
        cmocka_unit_test(a_pattern_matches_any_frame_of_an_address),
        cmocka_unit_test(an_inlined_frame_keeps_its_own_line_when_parts_are_merged),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
