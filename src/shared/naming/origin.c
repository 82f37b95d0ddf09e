#include "shared/naming/origin.h"

#include "shared/image/creators.h"
#include "shared/image/generated.h"
#include "shared/naming/declared.h"
#include "shared/naming/lambda_numbers.h"
#include "shared/naming/origin_link.h"
#include "shared/naming/spelling.h"

/* Chains get long: each `let!` of an `async {}` creates its continuation in the previous one. */
enum { MAX_LINKS = 128 };

struct chain {
    uint32_t written;
    size_t count;
    struct link links[MAX_LINKS]; /* innermost first */
    size_t tries;
    uint32_t tried[MAX_LINKS + 2];
};

/*
 * Follows creators back to a source method. Recursive functions create each other, so the search
 * backtracks when it finds only creators that it has already tried.
 */
static bool follow(struct definition made, struct chain *chain)
{
    const struct metadata *metadata = made.metadata;
    chain->links[0] = (struct link){.type = made.type, .method = made.method};
    if (!link_read(metadata, &chain->links[0]))
        return false;
    chain->count = chain->tries = 1;
    chain->tried[0] = made.method ? made.method : UINT32_MAX;
    while (chain->count > 0 && chain->tries < MAX_LINKS) {
        const struct link *last = &chain->links[chain->count - 1];
        chain->tried[chain->tries] = 0;
        uint32_t creator = last->kind == LINK_FUNCTION
                               ? creator_of_method(metadata, last->method, chain->tried)
                               : creator_of_type(metadata, last->type, chain->tried);
        if (!creator) {
            chain->count--;
            continue;
        }
        struct link *next = &chain->links[chain->count];
        *next = (struct link){.type = metadata_method_owner(metadata, creator), .method = creator};
        chain->written = chain->tried[chain->tries++] = creator;
        if (!link_read(metadata, next))
            return true;
        chain->count++;
    }
    return false;
}

/* Visual Basic names its copy of a method's generic parameter T either `SM$T` or `$CLS0`. */
static bool is_copy_of(struct span copy, struct span parameter, uint32_t number, bool of_method)
{
    return span_equal(span_starts_with(copy, "SM$") ? span_from(copy, 3) : copy, parameter) ||
           (of_method && copy.size == 5 && span_starts_with(copy, "$CLS") &&
            copy.data[4] == '0' + number);
}

static struct span argument_for(const struct metadata *metadata, uint32_t owner, struct span list,
                                struct span parameter, uint32_t number, bool of_method)
{
    struct cursor arguments = cursor_over(list);
    for (uint32_t i = 0; cursor_more(&arguments); i++) {
        struct span argument = cursor_string(&arguments);
        struct span copy = metadata_generic_parameter(metadata, owner, i);
        if (is_copy_of(copy, parameter, number, of_method) && !span_equal(argument, copy))
            return argument;
    }
    return (struct span){0};
}

/*
 * Generated code copies only the generic parameters that it uses. We know no argument for the
 * others, so we show their names.
 */
static void list_arguments(struct definition made, uint32_t owner, struct buffer *list)
{
    const struct metadata *metadata = made.metadata;
    bool of_method = owner >> 24 == TABLE_METHOD_DEF;
    struct span parameter;
    for (uint32_t i = 0; (parameter = metadata_generic_parameter(metadata, owner, i)).size; i++) {
        struct span found =
            argument_for(metadata, made.type, made.type_arguments, parameter, i, of_method);
        if (!found.size)
            found =
                argument_for(metadata, made.method, made.method_arguments, parameter, i, of_method);
        buffer_add_span(list, found.size ? found : parameter);
        buffer_add_byte(list, 0);
    }
}

/* Appends the inner bindings' names. Returns whether the code is a lambda in the last one. */
static bool add_bindings(struct definition made, const struct chain *chain, bool merges_steps,
                         struct buffer *out)
{
    struct span method = metadata_method_name(made.metadata, chain->written);
    struct span last = method;
    bool is_lambda = false;
    bool is_in_step = false;
    for (size_t i = chain->count; i-- > 0;) {
        struct link link = chain->links[i];
        bool is_inner = link.binding.size && !generated_stem_names(link.binding, method);
        bool is_named = is_inner && !span_equal(link.binding, last);
        if (is_named) {
            buffer_add_byte(out, '.');
            buffer_add_span(out, last = link.binding);
            is_lambda = false;
        }
        is_in_step = merges_steps && link_is_step(made.metadata, link, is_in_step);
        if (link.kind != LINK_MACHINE && !is_in_step)
            is_lambda = link.kind == LINK_LAMBDA || !is_inner;
    }
    return is_lambda;
}

/* C#'s name for a lambda says all but which of its method's lambdas it is. */
static bool spell_csharp_lambda(struct definition made, struct buffer *out)
{
    uint32_t written = lambda_csharp_origin(made.metadata, made.type, made.method);
    if (!written)
        return false;
    size_t start = out->size;
    declared_from_names(made, out);
    struct span ending = span_from(buffer_span(out), out->size - strlen("." LAMBDA));
    if (span_is(ending, "." LAMBDA) && out->size - ending.size >= start) {
        buffer_truncate(out, out->size - ending.size);
        lambda_spell(made.metadata, written, made.type, made.method, out);
    }
    return true;
}

static bool spell(struct definition made, bool merges_steps, struct buffer *out)
{
    const struct metadata *metadata = made.metadata;
    struct chain chain;
    if (!follow(made, &chain))
        return spell_csharp_lambda(made, out);
    struct buffer lists[2] = {0};
    uint32_t owner = metadata_method_owner(metadata, chain.written);
    list_arguments(made, owner, &lists[0]);
    list_arguments(made, chain.written, &lists[1]);
    declared_instance((struct definition){metadata, owner, chain.written, buffer_span(&lists[0]),
                                          buffer_span(&lists[1])},
                      out);
    buffer_free(&lists[0]);
    buffer_free(&lists[1]);

    bool is_lambda = add_bindings(made, &chain, merges_steps, out);
    struct span name = metadata_method_name(metadata, made.method);
    /* A closure's other methods are its constructor, or those of an object expression. */
    if (chain.links[0].kind == LINK_LAMBDA && !span_is(name, "Invoke")) {
        buffer_add_text(out, made.method ? "." CLOSURE "." : "." CLOSURE);
        buffer_add_span(out, name);
    } else if (is_lambda) {
        lambda_spell(metadata, chain.written, made.type, made.method, out);
    }
    return true;
}

bool origin_spell(struct definition made, struct buffer *out)
{
    return spell(made, false, out);
}

bool origin_spell_frame(struct definition made, struct buffer *out)
{
    return spell(made, true, out);
}

bool origin_is_elsewhere(const struct metadata *metadata, uint32_t method)
{
    struct span name = metadata_method_name(metadata, method);
    struct span type = metadata_string(metadata, TABLE_TYPE_DEF,
                                       token_row(metadata_method_owner(metadata, method)), 1);
    return generated_is_basic_lambda(name) || generated_fsharp_stem(name).size ||
           generated_fsharp_stem(type).size ||
           generated_is_basic_lambda(generated_basic_machine_stem(type));
}
