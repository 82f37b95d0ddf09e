#include "agent/probes/type_index.h"

#include "shared/image/members.h"

struct indexed_type {
    const struct module *module;
    mdTypeDef token;
    uint32_t earlier; /* the previous type of the same name, counted from one */
};

static uint64_t key_of(struct metadata_type type)
{
    return hash_bytes(hash_bytes(0, type.namespace.data, type.namespace.size), type.name.data,
                      type.name.size) |
           1;
}

static void add_module(struct module *module, void *context)
{
    struct type_index *index = context;
    uint32_t count = module->collectible ? 0 : module->metadata.tables[TABLE_TYPE_DEF].count;
    for (uint32_t row = 1; row <= count; row++) {
        mdTypeDef token = TABLE_TYPE_DEF << 24 | row;
        uint64_t key = key_of(metadata_type(&module->metadata, token));
        struct indexed_type type = {module, token, (uint32_t)idmap_get(&index->last_by_name, key)};
        buffer_add(&index->types, &type, sizeof(type));
        if (!index->types.failed)
            idmap_put(&index->last_by_name, key, index->types.size / sizeof(type));
    }
}

/* Tokens differ between modules, so only the kinds of the parameters are compared. */
static bool may_be_alike(struct span a, struct span b)
{
    struct method_signature left;
    struct method_signature right;
    if (!signature_read(a, &left) || !signature_read(b, &right) ||
        left.parameter_count != right.parameter_count || left.has_this != right.has_this)
        return false;
    struct cursor lefts = cursor_over(left.parameters);
    struct cursor rights = cursor_over(right.parameters);
    for (uint32_t i = 0; i < left.parameter_count; i++) {
        if (signature_peek_type(signature_take_type(&lefts)).element !=
            signature_peek_type(signature_take_type(&rights)).element)
            return false;
    }
    return true;
}

void type_index_resolve(struct type_index *index, const struct module *caller,
                        const struct callee *callee, method_visitor *visit, void *context)
{
    if (callee->token >> 24 == TABLE_METHOD_DEF) {
        visit(context, caller, callee->token);
        return;
    }
    if (!index->types.size)
        modules_each(add_module, index);
    for (uint64_t number = idmap_get(&index->last_by_name, key_of(callee->type)); number;) {
        struct indexed_type type =
            ((const struct indexed_type *)(void *)index->types.data)[number - 1];
        const struct metadata *metadata = &type.module->metadata;
        struct token_range methods = metadata_methods(metadata, type.token);
        for (mdMethodDef method = methods.first; method < methods.end; method++) {
            if (span_equal(metadata_method_name(metadata, method), callee->name) &&
                may_be_alike(metadata_signature(metadata, method), callee->signature))
                visit(context, type.module, method);
        }
        number = type.earlier;
    }
}

void type_index_free(struct type_index *index)
{
    idmap_free(&index->last_by_name);
    buffer_free(&index->types);
}
