/* The readers of PE, metadata, PDB and ELF, on real files and on damaged copies. */
#include "cli/recording/elf_symbols.h"
#include "shared/image/pdb.h"
#include "shared/image/pe.h"
#include "unit.h"

enum { METHOD = TABLE_METHOD_DEF << 24 };

struct plugin {
    struct pe pe;
    struct metadata metadata;
    struct pe_debug_info debug;
    uint32_t run; /* the token of Plugin.Entry.Run */
};

static struct plugin open_plugin(struct span bytes)
{
    struct plugin plugin = {0};
    if (!pe_open(&plugin.pe, bytes, PE_FLAT))
        return plugin;
    metadata_open(&plugin.metadata, pe_metadata(&plugin.pe));
    plugin.debug = pe_debug_info(&plugin.pe);
    for (uint32_t row = 1; row < 10; row++) {
        if (span_is(metadata_method_name(&plugin.metadata, METHOD | row), "Run"))
            plugin.run = METHOD | row;
    }
    return plugin;
}

TEST(compressed_integers_match_the_examples_in_ecma_335)
{
    static const uint8_t bytes[] = {0x7f, 0x80, 0x80, 0xbf, 0xff, 0xc0, 0x00,
                                    0x40, 0x00, 0x06, 0x7b, 0x80, 0x01, 0xdf,
                                    0xff, 0xff, 0xfe, 0xc0, 0x00, 0x00, 0x01};
    struct cursor c = cursor_over((struct span){bytes, sizeof(bytes)});
    const uint32_t plain[] = {0x7f, 0x80, 0x3fff, 0x4000};
    const int32_t with_sign[] = {3, -3, -8192, 268435455, -268435456};
    for (size_t i = 0; i < COUNT_OF(plain); i++)
        assert_int_equal(metadata_read_unsigned(&c), plain[i]);
    for (size_t i = 0; i < COUNT_OF(with_sign); i++)
        assert_int_equal(metadata_read_signed(&c), with_sign[i]);
}

TEST(an_assembly_gives_names_and_lines)
{
    struct buffer bytes = read_fixture(PROGRAM_FILES "/Plugin.dll");
    struct plugin plugin = open_plugin(buffer_span(&bytes));
    struct metadata_type type =
        metadata_type(&plugin.metadata, metadata_method_owner(&plugin.metadata, plugin.run));
    assert_true(span_is(type.namespace, "Plugin") && span_is(type.name, "Entry"));

    struct buffer inflated = {0};
    struct metadata pdb;
    struct span id = {plugin.debug.pdb_id, PDB_ID_SIZE};
    assert_true(pdb_inflate(plugin.debug.embedded_pdb, &inflated));
    assert_true(pdb_open(&pdb, buffer_span(&inflated), id));
    struct sequence_points points = pdb_sequence_points(&pdb, plugin.run);
    assert_true(sequence_points_next(&points));
    assert_int_equal(points.point.line, 18);
    struct buffer name = {0};
    pdb_document_name(&pdb, points.point.document, &name);
    assert_non_null(strstr(buffer_text(&name), "/Plugin/Plugin.cs"));

    plugin.debug.pdb_id[3] ^= 1;
    assert_false(pdb_open(&pdb, buffer_span(&inflated), id));
    buffer_free(&name);
    buffer_free(&inflated);
    buffer_free(&bytes);
}

/* The generic parameters come after nearly every other table, so a wrong width in any shows. */
TEST(the_tables_of_a_large_assembly_are_laid_out_right)
{
    static const char *const paths[] = {
        PROGRAM_FILES "/../net8/System.Private.CoreLib.dll",
        PROGRAM_FILES "/../net10/System.Private.CoreLib.dll",
        PROGRAM_FILES "/../net10/System.Private.Xml.dll",
    };
    for (size_t i = 0; i < COUNT_OF(paths); i++) {
        struct buffer bytes = read_fixture(paths[i]);
        struct plugin assembly = open_plugin(buffer_span(&bytes));
        unsigned generic_types = 0;
        for (uint32_t row = 1; row <= assembly.metadata.tables[TABLE_TYPE_DEF].count; row++) {
            uint32_t token = TABLE_TYPE_DEF << 24 | row;
            struct span name = metadata_type(&assembly.metadata, token).name;
            if (!span_is(span_from(name, name.size - 2), "`1"))
                continue;
            generic_types++;
            assert_true(metadata_generic_parameter(&assembly.metadata, token, 0).size > 0);
        }
        assert_true(generic_types > 5);
        assert_true(pe_ready_to_run(&assembly.pe).runtime_functions.size > 0);
        buffer_free(&bytes);
    }
}

static bool lies_within(struct span part, struct span whole)
{
    return part.size == 0 ||
           (part.data >= whole.data && part.data + part.size <= whole.data + whole.size);
}

TEST(a_damaged_assembly_yields_only_its_own_bytes)
{
    struct buffer bytes = read_fixture(PROGRAM_FILES "/Plugin.dll");
    for (int round = 0; round < 5000; round++) {
        struct span copy = mutate(buffer_span(&bytes));
        struct plugin plugin = open_plugin(copy);
        uint32_t owner = metadata_method_owner(&plugin.metadata, plugin.run);
        assert_true(lies_within(metadata_type(&plugin.metadata, owner).name, copy));
        assert_true(lies_within(metadata_generic_parameter(&plugin.metadata, owner, 0), copy));
        assert_true(lies_within(plugin.debug.embedded_pdb, copy));
        assert_true(lies_within(pe_ready_to_run(&plugin.pe).runtime_functions, copy));
        free((void *)copy.data);
    }
    buffer_free(&bytes);
}

TEST(a_damaged_pdb_yields_no_more_points_than_bytes)
{
    struct buffer bytes = read_fixture(PROGRAM_FILES "/Plugin.dll");
    struct plugin plugin = open_plugin(buffer_span(&bytes));
    struct buffer inflated = {0};
    assert_true(pdb_inflate(plugin.debug.embedded_pdb, &inflated));
    for (int round = 0; round < 3000; round++) {
        struct span copy = mutate(buffer_span(&inflated));
        struct metadata pdb;
        struct buffer name = {0};
        size_t count = 0;
        metadata_open(&pdb, copy);
        for (struct sequence_points points = pdb_sequence_points(&pdb, plugin.run);
             sequence_points_next(&points); count++)
            pdb_document_name(&pdb, points.point.document, &name);
        assert_true(count <= copy.size);
        buffer_free(&name);
        free((void *)copy.data);
    }
    buffer_free(&inflated);
    buffer_free(&bytes);
}

TEST(symbols_cover_their_own_range_only)
{
    struct elf_symbols symbols = {0};
    elf_symbols_load(&symbols, -1, PROGRAM_FILES "/libworkloads.so",
                     span_of_string("another build"));
    assert_int_equal(arrlenu(symbols.sorted), 0);
    elf_symbols_load(&symbols, -1, PROGRAM_FILES "/libworkloads.so", (struct span){0});
    unsigned demangled = 0;
    for (size_t i = 0; i < arrlenu(symbols.sorted); i++) {
        const struct elf_symbol *symbol = &symbols.sorted[i];
        assert_ptr_equal(elf_symbols_find(&symbols, symbol->address), symbol);
        assert_ptr_equal(elf_symbols_find(&symbols, symbol->address + symbol->size - 1), symbol);
        assert_ptr_not_equal(elf_symbols_find(&symbols, symbol->address + symbol->size), symbol);
        char *name = elf_symbol_name(&symbols, symbol);
        demangled += strcmp(name, "shop::Engine::run(long)") == 0;
        free(name);
    }
    assert_int_equal(demangled, 1);
    elf_symbols_free(&symbols);
}

TEST(a_damaged_library_yields_sorted_symbols)
{
    struct buffer bytes = read_fixture(PROGRAM_FILES "/libworkloads.so");
    for (int round = 0; round < 3000; round++) {
        struct span copy = mutate(buffer_span(&bytes));
        struct elf_symbols symbols = {0};
        elf_symbols_add_image(&symbols, copy, round % 4 ? (struct span){0} : span_of_string("id"));
        for (size_t i = 1; i < arrlenu(symbols.sorted); i++)
            assert_true(symbols.sorted[i - 1].address < symbols.sorted[i].address);
        elf_symbols_free(&symbols);
        free((void *)copy.data);
    }
    buffer_free(&bytes);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(compressed_integers_match_the_examples_in_ecma_335),
        cmocka_unit_test(an_assembly_gives_names_and_lines),
        cmocka_unit_test(the_tables_of_a_large_assembly_are_laid_out_right),
        cmocka_unit_test(a_damaged_assembly_yields_only_its_own_bytes),
        cmocka_unit_test(a_damaged_pdb_yields_no_more_points_than_bytes),
        cmocka_unit_test(symbols_cover_their_own_range_only),
        cmocka_unit_test(a_damaged_library_yields_sorted_symbols),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
