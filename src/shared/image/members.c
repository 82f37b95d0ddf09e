/* Layouts: ECMA-335 II.22, II.23.1 and II.24.2.6. */
#include "shared/image/members.h"

#include "shared/image/signature.h"

static uint32_t token_of(enum metadata_table table, uint32_t row)
{
    return row ? (uint32_t)table << 24 | row : 0;
}

struct span metadata_assembly_name(const struct metadata *metadata)
{
    return metadata_string(metadata, TABLE_ASSEMBLY, 1, 7);
}

/* An owner's row gives only its first member. Its members end where the next owner's begin. */
static struct token_range run_of(const struct metadata *metadata, uint32_t owner, unsigned column,
                                 enum metadata_table table)
{
    enum metadata_table owners = owner >> 24;
    uint32_t row = token_row(owner);
    uint32_t end = metadata->tables[table].count + 1;
    uint32_t first = metadata_cell(metadata, owners, row, column);
    uint32_t next = metadata_cell(metadata, owners, row + 1, column);
    end = next && next < end ? next : end;
    return first && first < end ? (struct token_range){token_of(table, first), token_of(table, end)}
                                : (struct token_range){0};
}

struct token_range metadata_fields(const struct metadata *metadata, uint32_t type)
{
    return run_of(metadata, token_of(TABLE_TYPE_DEF, token_row(type)), 4, TABLE_FIELD);
}

struct token_range metadata_methods(const struct metadata *metadata, uint32_t type)
{
    return run_of(metadata, token_of(TABLE_TYPE_DEF, token_row(type)), 5, TABLE_METHOD_DEF);
}

uint32_t metadata_find_type(const struct metadata *metadata, struct metadata_type wanted)
{
    for (uint32_t row = 1; row <= metadata->tables[TABLE_TYPE_DEF].count; row++) {
        if (!span_equal(metadata_string(metadata, TABLE_TYPE_DEF, row, 1), wanted.name))
            continue;
        struct metadata_type type = metadata_type(metadata, row);
        if (span_equal(type.namespace, wanted.namespace) && type.enclosing == wanted.enclosing)
            return token_of(TABLE_TYPE_DEF, row);
    }
    return 0;
}

uint32_t metadata_find_field(const struct metadata *metadata, uint32_t type, const char *name)
{
    struct token_range fields = metadata_fields(metadata, type);
    for (uint32_t field = fields.first; field < fields.end; field++) {
        if (span_is(metadata_field_name(metadata, field), name))
            return field;
    }
    return 0;
}

uint32_t metadata_generic_count(const struct metadata *metadata, uint32_t owner)
{
    uint32_t count = 0;
    while (metadata_generic_parameter(metadata, owner, count).size)
        count++;
    return count;
}

bool metadata_type_is_public(const struct metadata *metadata, uint32_t type)
{
    return (metadata_cell(metadata, TABLE_TYPE_DEF, token_row(type), 0) & 7) == 1;
}

bool metadata_forwards(const struct metadata *metadata, struct metadata_type type)
{
    for (uint32_t row = 1; row <= metadata->tables[TABLE_EXPORTED_TYPE].count; row++) {
        if (span_equal(metadata_string(metadata, TABLE_EXPORTED_TYPE, row, 2), type.name) &&
            span_equal(metadata_string(metadata, TABLE_EXPORTED_TYPE, row, 3), type.namespace))
            return true;
    }
    return false;
}

uint32_t metadata_reference_scope(const struct metadata *metadata, uint32_t reference)
{
    static const enum metadata_table tables[] = {TABLE_MODULE, TABLE_MODULE_REF, TABLE_ASSEMBLY_REF,
                                                 TABLE_TYPE_REF};
    uint32_t coded = metadata_cell(metadata, TABLE_TYPE_REF, token_row(reference), 0);
    return token_of(tables[coded & 3], coded >> 2);
}

struct span metadata_scope_name(const struct metadata *metadata, uint32_t scope)
{
    return scope >> 24 == TABLE_ASSEMBLY_REF
               ? metadata_string(metadata, TABLE_ASSEMBLY_REF, token_row(scope), 6)
               : metadata_assembly_name(metadata);
}

struct metadata_type metadata_any_type(const struct metadata *metadata, uint32_t token)
{
    if (token >> 24 != TABLE_TYPE_REF)
        return metadata_type(metadata, token >> 24 == TABLE_TYPE_DEF ? token : 0);
    uint32_t scope = metadata_reference_scope(metadata, token);
    return (struct metadata_type){
        .name = metadata_string(metadata, TABLE_TYPE_REF, token_row(token), 1),
        .namespace = metadata_string(metadata, TABLE_TYPE_REF, token_row(token), 2),
        .enclosing = scope >> 24 == TABLE_TYPE_REF ? scope : 0,
    };
}

uint32_t metadata_type_token(uint32_t coded)
{
    return (coded & 3) > 1 ? 0 : token_of(coded & 1 ? TABLE_TYPE_REF : TABLE_TYPE_DEF, coded >> 2);
}

struct span metadata_member_name(const struct metadata *metadata, uint32_t token)
{
    switch (token >> 24) {
    case TABLE_FIELD:
        return metadata_field_name(metadata, token);
    case TABLE_METHOD_DEF:
        return metadata_method_name(metadata, token);
    case TABLE_MEMBER_REF:
        return metadata_string(metadata, TABLE_MEMBER_REF, token_row(token), 1);
    default:
        return (struct span){0};
    }
}

struct span metadata_signature(const struct metadata *metadata, uint32_t token)
{
    switch (token >> 24) {
    case TABLE_FIELD:
        return metadata_blob_at(metadata, TABLE_FIELD, token_row(token), 2);
    case TABLE_METHOD_DEF:
        return metadata_blob_at(metadata, TABLE_METHOD_DEF, token_row(token), 4);
    case TABLE_SIGNATURE:
        return metadata_blob_at(metadata, TABLE_SIGNATURE, token_row(token), 0);
    default:
        return (struct span){0};
    }
}

struct span metadata_constant(const struct metadata *metadata, uint32_t field)
{
    uint32_t row = metadata_find_row(metadata, TABLE_CONSTANT, 1, token_row(field) << 2, 0);
    return metadata_blob_at(metadata, TABLE_CONSTANT, row, 2);
}

struct metadata_method metadata_method(const struct metadata *metadata, uint32_t method)
{
    enum { NOT_IL = 0x3, RUNTIME_ASYNC = 0x2000 };
    uint32_t flags = metadata_cell(metadata, TABLE_METHOD_DEF, token_row(method), 1);
    return (struct metadata_method){
        flags & NOT_IL ? 0 : metadata_cell(metadata, TABLE_METHOD_DEF, token_row(method), 0),
        flags & RUNTIME_ASYNC,
    };
}

struct metadata_parameter metadata_parameter(const struct metadata *metadata, uint32_t method,
                                             uint32_t number)
{
    struct token_range all =
        run_of(metadata, token_of(TABLE_METHOD_DEF, token_row(method)), 5, TABLE_PARAM);
    for (uint32_t row = token_row(all.first); row < token_row(all.end); row++) {
        uint32_t flags = metadata_cell(metadata, TABLE_PARAM, row, 0);
        if (metadata_cell(metadata, TABLE_PARAM, row, 1) == number)
            return (struct metadata_parameter){metadata_string(metadata, TABLE_PARAM, row, 2),
                                               flags & 1, flags & 2};
    }
    return (struct metadata_parameter){0};
}

static uint32_t type_of_attribute(const struct metadata *metadata, uint32_t row)
{
    enum { BY_DEFINITION = 2 };
    uint32_t constructor = metadata_cell(metadata, TABLE_ATTRIBUTE, row, 1);
    if ((constructor & 7) == BY_DEFINITION)
        return metadata_method_owner(metadata, constructor >> 3);
    uint32_t parent = metadata_cell(metadata, TABLE_MEMBER_REF, constructor >> 3, 0);
    return (parent & 7) > 1 ? 0 : metadata_type_token(parent >> 3 << 2 | (parent & 1));
}

struct span metadata_attribute(const struct metadata *metadata, uint32_t owner, const char *ending)
{
    uint32_t key = token_row(owner) << 5 | (owner >> 24 == TABLE_TYPE_DEF ? 3 : 0);
    for (uint32_t row = 0; (row = metadata_find_row(metadata, TABLE_ATTRIBUTE, 0, key, row));) {
        struct span name = metadata_any_type(metadata, type_of_attribute(metadata, row)).name;
        if (span_is(span_from(name, name.size - strlen(ending)), ending))
            return metadata_blob_at(metadata, TABLE_ATTRIBUTE, row, 2);
    }
    return (struct span){0};
}

/* ECMA-335 II.25.4. */
struct span metadata_method_code(const struct metadata *metadata, uint32_t method)
{
    uint32_t address = metadata_method(metadata, method).address;
    struct span body = address ? pe_from_address(&metadata->image, address) : (struct span){0};
    struct cursor c = cursor_over(body);
    uint8_t first = cursor_u8(&c);
    if ((first & 3) == 2)
        return span_slice(body, 1, first >> 2);
    size_t header_size = (size_t)(cursor_u8(&c) >> 4) * 4;
    cursor_skip(&c, 2);
    return span_slice(body, header_size, cursor_u32(&c));
}

uint32_t metadata_uninstantiated(const struct metadata *metadata, uint32_t method)
{
    if (method >> 24 != TABLE_METHOD_SPEC)
        return method;
    uint32_t coded = metadata_cell(metadata, TABLE_METHOD_SPEC, token_row(method), 0);
    return (uint32_t)(coded & 1 ? TABLE_MEMBER_REF : TABLE_METHOD_DEF) << 24 | coded >> 1;
}

uint32_t metadata_member_owner(const struct metadata *metadata, uint32_t member)
{
    enum { IN_TYPE_SPEC = 4 };
    if (member >> 24 >= TABLE_COUNT || token_row(member) > metadata->tables[member >> 24].count)
        return 0;
    if (member >> 24 == TABLE_METHOD_DEF)
        return metadata_method_owner(metadata, member);
    if (member >> 24 == TABLE_FIELD)
        return metadata_field_owner(metadata, member);
    uint32_t parent = member >> 24 == TABLE_MEMBER_REF
                          ? metadata_cell(metadata, TABLE_MEMBER_REF, token_row(member), 0)
                          : 0;
    if ((parent & 7) != IN_TYPE_SPEC)
        return 0;
    struct span blob = metadata_blob_at(metadata, TABLE_TYPE_SPEC, parent >> 3, 0);
    uint32_t type = signature_peek_type(blob).token;
    return type >> 24 == TABLE_TYPE_DEF ? type : 0;
}
