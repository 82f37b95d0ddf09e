#include "shared/image/drivers.h"

#include "shared/image/il.h"

#include <corscope/metadata_types.h>

enum { MAX_LEVELS = 16, COLUMN_EXTENDS = 3, COLUMN_METHOD_FLAGS = 2 };

static enum driver_role role_by_name(struct metadata_type type)
{
    static const struct {
        const char *name;
        enum driver_role role;
    } bases[] = {{"DbCommand", DRIVER_COMMAND},       {"DbDataReader", DRIVER_READER},
                 {"DbBatch", DRIVER_BATCH},           {"DbTransaction", DRIVER_BATCH},
                 {"DbConnection", DRIVER_CONNECTION}, {"DbDataSource", DRIVER_CONNECTION}};
    for (size_t i = 0; i < COUNT_OF(bases); i++) {
        if (metadata_type_is(type, "System.Data.Common", bases[i].name))
            return bases[i].role;
    }
    return DRIVER_NONE;
}

enum driver_role driver_role_of_type(const struct metadata *metadata, uint32_t type)
{
    for (int level = 0; token_row(type) && level < MAX_LEVELS; level++) {
        enum driver_role role = role_by_name(metadata_any_type(metadata, type));
        if (role || type >> 24 != TABLE_TYPE_DEF)
            return role;
        type = metadata_type_token(
            metadata_cell(metadata, TABLE_TYPE_DEF, token_row(type), COLUMN_EXTENDS));
    }
    return DRIVER_NONE;
}

enum driver_role driver_role_of_method(const struct metadata *metadata, uint32_t method)
{
    uint32_t type = metadata_method_owner(metadata, method);
    enum driver_role role = DRIVER_NONE;
    for (int level = 0; type && !role && level < MAX_LEVELS; level++) {
        role = driver_role_of_type(metadata, type);
        type = metadata_type(metadata, type).enclosing;
    }
    return role;
}

/* A field's signature is one byte for its kind, and then its type. */
static struct cursor type_of_field(const struct metadata *metadata, uint32_t field)
{
    return cursor_over(span_from(metadata_signature(metadata, field), 1));
}

uint32_t metadata_field_class(const struct metadata *metadata, uint32_t field)
{
    struct cursor type = type_of_field(metadata, field);
    return cursor_u8(&type) == ELEMENT_TYPE_CLASS
               ? metadata_type_token(metadata_read_unsigned(&type))
               : 0;
}

/* Looks for `ldarg.0` and then `ldfld`. Other bytes that look like those name no such field. */
static uint32_t first_own_string_read(const struct metadata *metadata, uint32_t type,
                                      struct span code)
{
    for (size_t at = 0; at < code.size; at++) {
        struct cursor c = cursor_over(span_from(code, at));
        uint8_t first = cursor_u8(&c);
        if (first != IL_LDARG_0 || cursor_u8(&c) != IL_LDFLD)
            continue;
        uint32_t field = cursor_u32(&c);
        struct cursor held = type_of_field(metadata, field);
        if (field >> 24 == TABLE_FIELD && metadata_field_owner(metadata, field) == type &&
            cursor_u8(&held) == ELEMENT_TYPE_STRING)
            return field;
    }
    return 0;
}

uint32_t driver_command_text_field(const struct metadata *metadata, uint32_t type)
{
    struct token_range methods = metadata_methods(metadata, type);
    for (uint32_t method = methods.first; method < methods.end; method++) {
        if (span_is(metadata_method_name(metadata, method), "get_CommandText"))
            return first_own_string_read(metadata, type, metadata_method_code(metadata, method));
    }
    return 0;
}

/* A driver's own methods of these names may run after an await, and so would count a call twice. */
static bool is_callable_from_outside(const struct metadata *metadata, uint32_t method)
{
    enum { ACCESS = 7, FAMILY = 4, STATIC = 0x10 };
    uint32_t flags =
        metadata_cell(metadata, TABLE_METHOD_DEF, token_row(method), COLUMN_METHOD_FLAGS);
    return (flags & ACCESS) >= FAMILY && !(flags & STATIC);
}

bool driver_method_executes(const struct metadata *metadata, uint32_t method)
{
    static const char *const names[] = {"ExecuteReader", "ExecuteDbDataReader", "ExecuteNonQuery",
                                        "ExecuteScalar"};
    struct span name = metadata_method_name(metadata, method);
    if (span_ends_with(name, "Async"))
        name.size -= strlen("Async");
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        if (span_is(name, names[i]))
            return is_callable_from_outside(metadata, method) &&
                   driver_role_of_type(metadata, metadata_method_owner(metadata, method)) ==
                       DRIVER_COMMAND;
    }
    return false;
}
