#include "shared/naming/declared.h"

#include "shared/naming/spelling.h"

enum { MAX_NESTING = 64, MAX_PARAMETERS = 32 };

void declared_nesting(const struct metadata *metadata, uint32_t type, struct buffer *list)
{
    struct metadata_type levels[MAX_NESTING];
    size_t count = 0;
    for (; type && count < MAX_NESTING; type = levels[count++].enclosing)
        levels[count] = metadata_type(metadata, type);
    while (count-- > 0) {
        buffer_add_span(list, levels[count].namespace);
        buffer_add_text(list, levels[count].namespace.size ? "." : "");
        buffer_add_span(list, levels[count].name);
        buffer_add_byte(list, 0);
    }
}

void declared_parameters(const struct metadata *metadata, uint32_t owner, struct buffer *list)
{
    struct span name;
    for (uint32_t i = 0;
         i < MAX_PARAMETERS && (name = metadata_generic_parameter(metadata, owner, i)).size; i++) {
        buffer_add_span(list, name);
        buffer_add_byte(list, 0);
    }
}

void declared_from_names(struct definition named, struct buffer *out)
{
    struct buffer nesting = {0};
    declared_nesting(named.metadata, named.type, &nesting);
    struct type_name type = {buffer_span(&nesting), named.type_arguments};
    if (named.method)
        spell_method(type, metadata_method_name(named.metadata, named.method),
                     named.method_arguments, out);
    else
        spell_type(type, out);
    buffer_free(&nesting);
}

void declared_instance(struct definition named, struct buffer *out)
{
    if (!origin_spell(named, out))
        declared_from_names(named, out);
}

static void add_name(const struct metadata *metadata, uint32_t type, uint32_t method,
                     struct buffer *out)
{
    struct buffer of_type = {0};
    struct buffer of_method = {0};
    declared_parameters(metadata, type, &of_type);
    if (method)
        declared_parameters(metadata, method, &of_method);
    declared_instance(
        (struct definition){metadata, type, method, buffer_span(&of_type), buffer_span(&of_method)},
        out);
    buffer_free(&of_type);
    buffer_free(&of_method);
}

void declared_type(const struct metadata *metadata, uint32_t type, struct buffer *out)
{
    add_name(metadata, type, 0, out);
}

void declared_method(const struct metadata *metadata, uint32_t method, struct buffer *out)
{
    add_name(metadata, metadata_method_owner(metadata, method), method, out);
}
