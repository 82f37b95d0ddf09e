/* Fuzzes the readers of libraries and assemblies, which the agent runs inside the application. */
#include "targets.h"

#include "agent/unwind/code_map.h"
#include "agent/unwind/linux/library_table.h"
#include "agent/unwind/native.h"
#include "cli/recording/elf_symbols.h"
#include "shared/base/idmap.h"
#include "shared/image/async_methods.h"
#include "shared/image/await_points.h"
#include "shared/image/creators.h"
#include "shared/image/elf_note.h"
#include "shared/image/il.h"
#include "shared/image/pdb_lines.h"
#include "shared/image/pe.h"
#include "shared/image/ready_to_run.h"
#include "shared/image/signature.h"
#include "shared/image/state_machine.h"
#include "shared/naming/declared.h"
#include "shared/naming/method_pattern.h"

/* How many rows of each table to visit. More would only slow the search. */
enum { MOST_ROWS = 40 };

/* Reads both ends of a span, so that the sanitizer reports one that reaches too far. */
static void touch(struct span bytes)
{
    static volatile uint8_t sink;
    sink = bytes.size ? bytes.data[0] ^ bytes.data[bytes.size - 1] : sink;
}

void fuzz_elf(struct span input)
{
    struct elf_symbols symbols = {0};
    touch(elf_note_build_id(input));
    elf_symbols_add_image(&symbols, input,
                          input.size % 4 ? (struct span){0} : span_of_string("id"));
    for (size_t i = 0; i < arrlenu(symbols.sorted); i++) {
        require(i == 0 || symbols.sorted[i - 1].address < symbols.sorted[i].address);
        elf_symbols_find(&symbols, symbols.sorted[i].address);
        free(elf_symbol_name(&symbols, &symbols.sorted[i]));
    }
    elf_symbols_free(&symbols);
}

/* The input is an .eh_frame_hdr and what follows it. Its first entries say where to look. */
void fuzz_eh_frame(struct span input)
{
    static uintptr_t stack[512];
    /* When the unwinder guesses a frame pointer, it looks addresses up in both of these tables. */
    if (!library_table.entries)
        require(code_map_start() && libraries_start(true));
    const struct library library = {
        .eh_frame_header = (uintptr_t)input.data, .segment_count = 1, .segments = {input}};
    struct cursor table = cursor_at(input, 12);
    for (uintptr_t i = 0; i < MOST_ROWS && cursor_more(&table); i++) {
        uintptr_t function = library.eh_frame_header + (uintptr_t)(int32_t)cursor_u64(&table);
        struct unwinder unwinder = {.fp_unknown = i % 3 == 0};
        for (size_t n = 0; n < REGISTER_COUNT; n++)
            unwinder.registers[n] = (uintptr_t)&stack[n];
        native_step(&unwinder, &library, function + i);
    }
}

static void read_type(const struct metadata *metadata, uint32_t row, struct buffer *out)
{
    uint32_t type = TABLE_TYPE_DEF << 24 | row;
    uint32_t field = metadata_fields(metadata, type).first;
    uint32_t reference = TABLE_TYPE_REF << 24 | row;
    declared_type(metadata, type, out);
    metadata_find_type(metadata, metadata_type(metadata, type));
    metadata_find_field(metadata, type, "value__");
    metadata_type_is_public(metadata, type);
    metadata_forwards(metadata, metadata_any_type(metadata, reference));
    touch(metadata_scope_name(metadata, metadata_reference_scope(metadata, reference)));
    touch(metadata_member_name(metadata, field));
    touch(metadata_constant(metadata, field));
    touch(metadata_attribute(metadata, type, "FlagsAttribute"));
    state_machine_owner(metadata, type);
    state_machine_step(metadata, type);
    state_machine_is_async(metadata, type);
    creator_of_type(metadata, type, NULL);
}

static void ignore_await(uint32_t state, uint32_t il_offset, void *context)
{
    (void)state, (void)il_offset, (void)context;
}

static void read_method(const struct pe *pe, const struct metadata *metadata, uint32_t row,
                        struct buffer *out)
{
    uint32_t method = TABLE_METHOD_DEF << 24 | row;
    struct method_signature signature;
    declared_method(metadata, method, out);
    if (signature_read(metadata_signature(metadata, method), &signature))
        signature_spell_parameters(metadata, &signature, out);
    touch(metadata_parameter(metadata, method, 1).name);
    touch(pe_from_address(pe, metadata_method(metadata, method).address));
    state_machine_of(metadata, method);
    creator_of_method(metadata, method, NULL);
    async_role_of(metadata, method);
    async_method_serves_requests(metadata, method);
    await_points_each(metadata, method, ignore_await, NULL);
}

static void search(const struct metadata *metadata, struct buffer *out)
{
    struct method_pattern pattern = {0};
    require(method_pattern_parse(&pattern, "Entry.Run(long)"));
    struct method_misses misses = {.pattern = &pattern};
    method_misses_search(&misses, metadata);
    method_misses_advise(&misses, out);
    method_pattern_free(&pattern);
}

void fuzz_pe(struct span input)
{
    struct pe pe;
    struct metadata metadata;
    struct buffer out = {0};
    if (!pe_open(&pe, input, input.size % 8 == 1 ? PE_MAPPED : PE_FLAT))
        return;
    pe_has_exports(&pe);
    pe_entry_point(&pe);
    touch(pe_debug_info(&pe).pdb_path);
    touch(pe_debug_info(&pe).embedded_pdb);
    touch(pe_ready_to_run(&pe).runtime_functions);
    touch(pe_ready_to_run(&pe).composite_name);
    struct ready_to_run code;
    ready_to_run_open(&code, &pe);
    for (size_t offset = 0; offset < input.size; offset += input.size / MOST_ROWS + 1)
        touch(ready_to_run_find(&code, pe_address_of(&pe, input.data + offset)).assembly);
    ready_to_run_close(&code);
    metadata_open_image(&metadata, &pe);
    touch(metadata_assembly_name(&metadata));
    for (uint32_t row = 0; row < MOST_ROWS; row++) {
        read_type(&metadata, row, &out);
        read_method(&pe, &metadata, row, &out);
    }
    search(&metadata, &out);
    buffer_free(&out);
}

static void count_place(uint32_t method, struct sequence_point point, void *count)
{
    require(token_row(method) && point.line);
    ++*(size_t *)count;
}

static void read_pdb(struct span bytes)
{
    struct metadata pdb;
    struct buffer out = {0};
    struct buffer locals = {0};
    metadata_open(&pdb, bytes);
    pdb_entry_point(&pdb);
    pdb_find_line(&pdb, "Program.cs", 20, count_place, &(size_t){0});
    for (uint32_t row = 0; row < MOST_ROWS; row++) {
        uint32_t method = TABLE_METHOD_DEF << 24 | row;
        size_t count = 0;
        for (struct sequence_points points = pdb_sequence_points(&pdb, method);
             sequence_points_next(&points);)
            require(++count <= bytes.size);
        buffer_truncate(&out, 0);
        pdb_document_name(&pdb, row, &out);
        touch(pdb_document_hash(&pdb, row));
        pdb_locals(&pdb, method, row, &locals);
        pdb_hoisted_locals(&pdb, method, row);
        for (struct cursor awaits = pdb_awaits(&pdb, method); cursor_more(&awaits);)
            pdb_take_resumption(&awaits);
    }
    for (size_t i = 0; i < locals.size / sizeof(struct pdb_local); i++)
        touch(((const struct pdb_local *)locals.data)[i].name);
    buffer_free(&locals);
    buffer_free(&out);
}

void fuzz_pdb(struct span input)
{
    struct buffer inflated = {0};
    read_pdb(pdb_inflate(input, &inflated) ? buffer_span(&inflated) : input);
    buffer_free(&inflated);
}

/* A rewritten method must be well-formed, and must be unchanged if the plan is empty. */
static void rewrite(const struct il_method *method, const struct il_plan *plan)
{
    struct buffer body = {0};
    struct buffer shifts = {0};
    struct il_method again = {0};
    if (!il_rewrite(method, plan, &body, &shifts)) {
        require(il_read(buffer_span(&body), &again));
        require(plan->prologue.size || span_equal(again.code, method->code));
        struct cursor c = cursor_over(again.code);
        while (cursor_more(&c))
            il_take(&again, &c);
        require(!c.failed);
    }
    buffer_free(&again.clauses);
    buffer_free(&shifts);
    buffer_free(&body);
}

void fuzz_il(struct span input)
{
    struct il_method method;
    struct il_plan plan = {0};
    if (il_read(input, &method)) {
        rewrite(&method, &plan);
        il_add(&plan.prologue, IL_LDC_I8, 1);
        for (int i = 0; i < 20; i++)
            il_add(&plan.before_return, IL_LDC_I8, 2);
        rewrite(&method, &plan);
        il_add(&plan.fault, IL_NOP, 0);
        il_add(&plan.on_exception, IL_POP, 0);
        il_add(&plan.epilogue, IL_RET, 0);
        rewrite(&method, &plan);
    }
    il_plan_free(&plan);
    buffer_free(&method.clauses);
}

static void look_at_types(struct span types)
{
    for (struct cursor c = cursor_over(types); cursor_more(&c);) {
        struct type_header type = signature_peek_type(signature_take_type(&c));
        touch(type.plain);
        touch(type.arguments);
        signature_type_name(type.element);
    }
}

void fuzz_signature(struct span input)
{
    static const struct metadata metadata;
    struct method_signature signature;
    struct buffer out = {0};
    struct span locals;
    if (signature_read(input, &signature)) {
        signature_spell_parameters(&metadata, &signature, &out);
        look_at_types(signature.result);
        look_at_types(signature.parameters);
    }
    if (signature_read_locals(input, &(uint32_t){0}, &locals))
        look_at_types(locals);
    buffer_free(&out);
}
