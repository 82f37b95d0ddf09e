/*
 * The compilers' own numbers will not do. C# and Visual Basic count the members of the class, so
 * those numbers change when a method is added, and they count lambdas by scope rather than from top
 * to bottom. F# uses the line. So we start at the source method, follow the IL into all code that
 * was generated for it, and count the lambdas in the order in which the IL mentions them.
 */
#include "shared/naming/lambda_numbers.h"

#include "shared/base/idmap.h"
#include "shared/image/il.h"
#include "shared/image/state_machine.h"
#include "shared/naming/origin_link.h"
#include "shared/naming/spelling.h"

enum { MAX_PIECES = 8192, MAX_NESTING = 16 };

/* A source method, or a method or a whole type that was generated for it. */
struct piece {
    uint32_t token;
    enum { PIECE_OTHER, PIECE_LAMBDA, PIECE_STEP } kind;
    uint32_t within;   /* the index of the lambda that contains it in its scope, or zero */
    struct span scope; /* the F# binding under whose name it goes, or empty for the method's */
    uint32_t line;     /* F# only, which often creates closures in the reverse of their order */
};

/* The first piece is a source method, so the index of a lambda is never zero. */
struct search {
    const struct metadata *metadata;
    struct span method_name;
    struct buffer pieces;
    struct idmap indexes; /* from a token to its piece's index, plus one */
    uint32_t lambdas;
};

static uint32_t piece_count(const struct search *s)
{
    return (uint32_t)(s->pieces.size / sizeof(struct piece));
}

static struct piece piece_at(const struct search *s, uint32_t index)
{
    const struct piece *pieces = (const struct piece *)s->pieces.data;
    return pieces ? pieces[index] : (struct piece){0};
}

static void add_piece(struct search *s, struct piece piece)
{
    uint32_t index = piece_count(s);
    if (index == MAX_PIECES)
        return;
    buffer_add(&s->pieces, &piece, sizeof(piece));
    if (piece_count(s) > index)
        s->pieces.failed |= !idmap_put(&s->indexes, piece.token, index + 1);
    s->lambdas += piece.kind == PIECE_LAMBDA;
}

static struct span type_name_of(const struct metadata *metadata, uint32_t type)
{
    return metadata_string(metadata, TABLE_TYPE_DEF, token_row(type), 1);
}

static uint32_t method_named(const struct metadata *metadata, uint32_t type, struct span name)
{
    struct token_range methods = metadata_methods(metadata, type);
    for (uint32_t method = methods.first; method < methods.end; method++) {
        if (generated_stem_names(name, metadata_method_name(metadata, method)))
            return method;
    }
    return 0;
}

/* Returns the token of the piece that a member of this type belongs to, or zero. */
static uint32_t piece_token(const struct metadata *metadata, uint32_t type, uint32_t member)
{
    struct span type_name = type_name_of(metadata, type);
    if (spelling_is_state_machine(type_name) || generated_fsharp_stem(type_name).size)
        return type;
    struct span name = metadata_member_name(metadata, member);
    bool is_generated = generated_csharp_owner(name, 'b').size ||
                        generated_csharp_owner(name, 'g').size || generated_is_basic_lambda(name) ||
                        generated_fsharp_stem(name).size;
    if (!is_generated || member >> 24 == TABLE_FIELD)
        return 0;
    return member >> 24 == TABLE_METHOD_DEF ? member : method_named(metadata, type, name);
}

/* This must agree with add_bindings() in origin.c on what is a lambda, and in which scope. */
static void classify(const struct search *s, struct piece parent, struct piece *piece)
{
    const struct metadata *metadata = s->metadata;
    bool is_type = piece->token >> 24 == TABLE_TYPE_DEF;
    struct link link = {
        .type = is_type ? piece->token : metadata_method_owner(metadata, piece->token),
        .method = is_type ? method_named(metadata, piece->token, span_of_string("Invoke"))
                          : piece->token};
    struct span name =
        is_type ? type_name_of(metadata, link.type) : metadata_method_name(metadata, link.method);
    if (!link_read(metadata, &link)) {
        piece->kind = !is_type && generated_csharp_owner(name, 'b').size ? PIECE_LAMBDA : 0;
        return;
    }
    piece->line = generated_fsharp_line(name);
    bool is_inner = link.binding.size && !generated_stem_names(link.binding, s->method_name);
    if (is_inner && !span_equal(link.binding, parent.scope)) {
        piece->scope = link.binding;
        piece->within = 0;
    }
    if (link_is_step(metadata, link, parent.kind == PIECE_STEP))
        piece->kind = PIECE_STEP;
    else if (link.kind == LINK_LAMBDA)
        piece->kind = link.method ? PIECE_LAMBDA : PIECE_OTHER;
    else if (link.kind == LINK_FUNCTION && !is_inner && !generated_is_helper(name))
        piece->kind = PIECE_LAMBDA;
}

static uint32_t lambda_around(const struct search *s, uint32_t index)
{
    return piece_at(s, index).kind == PIECE_LAMBDA ? index : piece_at(s, index).within;
}

/* An async method never constructs its state machine if that is a struct, but sets its fields. */
static bool may_lead_to_piece(uint16_t opcode)
{
    return opcode == IL_LDFTN || opcode == IL_CALL || opcode == IL_CALLVIRT ||
           opcode == IL_NEWOBJ || opcode == IL_LDSFLD || opcode == IL_LDFLDA;
}

static void scan_method(struct search *s, uint32_t index, uint32_t method)
{
    const struct metadata *metadata = s->metadata;
    struct il_method il = {.code = metadata_method_code(metadata, method)};
    for (struct cursor c = cursor_over(il.code); cursor_more(&c);) {
        struct il_instruction instruction = il_take(&il, &c);
        if (!may_lead_to_piece(instruction.opcode))
            continue;
        uint32_t member = metadata_uninstantiated(metadata, il_operand(instruction));
        uint32_t type = metadata_member_owner(metadata, member);
        uint32_t token = type ? piece_token(metadata, type, member) : 0;
        if (!token || idmap_get(&s->indexes, token))
            continue;
        struct piece parent = piece_at(s, index);
        struct piece piece = {
            .token = token, .within = lambda_around(s, index), .scope = parent.scope};
        classify(s, parent, &piece);
        add_piece(s, piece);
    }
}

static void scan_piece(struct search *s, uint32_t index)
{
    uint32_t token = piece_at(s, index).token;
    struct token_range methods = token >> 24 == TABLE_TYPE_DEF
                                     ? metadata_methods(s->metadata, token)
                                     : (struct token_range){token, token + 1};
    for (uint32_t method = methods.first; method < methods.end; method++)
        scan_method(s, index, method);
}

/*
 * Where no lines decide the order, the lambdas that we have yet to find change no earlier number.
 */
static bool knows_enough(const struct search *s, uint32_t wanted)
{
    uint32_t found = (uint32_t)idmap_get(&s->indexes, wanted);
    return s->pieces.failed || (found && !piece_at(s, found - 1).line && s->lambdas > 1);
}

static void find_pieces(struct search *s, uint32_t written, uint32_t wanted)
{
    const struct metadata *metadata = s->metadata;
    struct token_range methods =
        metadata_methods(metadata, metadata_method_owner(metadata, written));
    uint32_t next = 0;
    for (uint32_t method = methods.first; method < methods.end; method++) {
        if (span_equal(metadata_method_name(metadata, method), s->method_name))
            add_piece(s, (struct piece){.token = method});
        while (next < piece_count(s) && !knows_enough(s, wanted))
            scan_piece(s, next++);
    }
}

/* A probe knows the steps of a function's `async {}` as its `{lambda}`, so those count too. */
static bool is_alone(const struct search *s, uint32_t index)
{
    for (uint32_t i = 0; i < piece_count(s); i++) {
        struct piece other = piece_at(s, i);
        if (i != index && span_equal(other.scope, piece_at(s, index).scope) &&
            (other.kind == PIECE_LAMBDA || (other.kind == PIECE_STEP && !other.within)))
            return false;
    }
    return true;
}

static uint32_t number_of(const struct search *s, uint32_t index)
{
    struct piece lambda = piece_at(s, index);
    uint32_t number = 1;
    for (uint32_t i = 0; i < piece_count(s); i++) {
        struct piece other = piece_at(s, i);
        number += other.kind == PIECE_LAMBDA && other.within == lambda.within &&
                  span_equal(other.scope, lambda.scope) &&
                  (other.line == lambda.line ? i < index : other.line < lambda.line);
    }
    return number;
}

static void add_numbers(const struct search *s, uint32_t index, struct buffer *out)
{
    uint32_t path[MAX_NESTING];
    size_t count = 0;
    for (; index && count < MAX_NESTING; index = piece_at(s, index).within)
        path[count++] = index;
    while (count-- > 0)
        buffer_add_format(out, "." NUMBERED_LAMBDA "%u}", number_of(s, path[count]));
}

void lambda_spell(const struct metadata *metadata, uint32_t written, uint32_t type, uint32_t method,
                  struct buffer *out)
{
    struct search s = {.metadata = metadata,
                       .method_name = metadata_method_name(metadata, written)};
    uint32_t wanted = piece_token(metadata, type, method);
    if (wanted)
        find_pieces(&s, written, wanted);
    uint32_t found = wanted && !s.pieces.failed ? (uint32_t)idmap_get(&s.indexes, wanted) : 0;
    uint32_t lambda = found ? lambda_around(&s, found - 1) : 0;
    if (lambda && !is_alone(&s, lambda))
        add_numbers(&s, lambda, out);
    else
        buffer_add_text(out, "." LAMBDA);
    buffer_free(&s.pieces);
    idmap_free(&s.indexes);
}

uint32_t lambda_csharp_origin(const struct metadata *metadata, uint32_t type, uint32_t method)
{
    struct span type_name = type_name_of(metadata, type);
    bool is_machine = span_starts_with(type_name, "<<");
    struct span owner = generated_csharp_owner(
        is_machine ? span_from(type_name, 1) : metadata_method_name(metadata, method), 'b');
    if (!owner.size)
        return 0;
    /* At most a closure lies between a state machine and the class. */
    if (is_machine)
        type = metadata_type(metadata, type).enclosing;
    if (type_is_closure(metadata, type))
        type = metadata_type(metadata, type).enclosing;
    return method_named(metadata, type, owner);
}

bool lambda_numbers_remove(const char *name, struct buffer *out)
{
    const char *found = strstr(name, NUMBERED_LAMBDA);
    if (!found)
        return false;
    for (; found; found = strstr(name, NUMBERED_LAMBDA)) {
        buffer_add(out, name, (size_t)(found - name));
        name = found + strlen(NUMBERED_LAMBDA);
        name += strspn(name, "0123456789");
        name += *name == '}';
        if (span_starts_with(span_of_string(name), "." NUMBERED_LAMBDA))
            name++;
        else
            buffer_add_text(out, LAMBDA);
    }
    buffer_add_text(out, name);
    return true;
}
