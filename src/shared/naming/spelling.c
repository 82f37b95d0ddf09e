/*
 * The C# compiler names what it generates <OWNER>KIND__SUFFIX, where OWNER is the method that the
 * programmer wrote, or another such name. KIND is b for a lambda, g for a local function, d for a
 * state machine, c for a closure and F for a file-local type.
 *
 * For the other compilers' names, see image/generated.h. Those names hold less, so origin.h finds
 * the rest when it has the assembly to read.
 */
#include "shared/naming/spelling.h"

#include "shared/image/generated.h"
#include "shared/naming/keywords.h"

enum { MAX_GENERATED_NESTING = 8 };

struct generated {
    struct span owner;
    uint8_t kind; /* zero if there is none */
    struct span suffix;
};

static size_t index_of(struct span text, char wanted)
{
    const uint8_t *found = text.size ? memchr(text.data, wanted, text.size) : NULL;
    return found ? (size_t)(found - text.data) : text.size;
}

static struct span before(struct span text, char end)
{
    return span_slice(text, 0, index_of(text, end));
}

static bool parse_generated(struct span name, struct generated *parts)
{
    if (!span_starts_with(name, "<"))
        return false;
    size_t close = 0;
    for (int depth = 0; close < name.size; close++) {
        depth += (name.data[close] == '<') - (name.data[close] == '>');
        if (depth == 0)
            break;
    }
    struct span rest = span_from(name, close + 1);
    *parts = (struct generated){
        .owner = span_slice(name, 1, close - 1),
        .kind = rest.size ? rest.data[0] : 0,
        .suffix = span_from(rest, index_of(rest, '_') + 2),
    };
    return close < name.size;
}

bool spelling_is_state_machine(struct span type_name)
{
    struct generated parts;
    return (parse_generated(type_name, &parts) && parts.kind == 'd') ||
           generated_basic_machine_stem(type_name).size;
}

bool spelling_is_generated_type(struct span name)
{
    struct generated parts;
    return (parse_generated(name, &parts) && (parts.kind == 'c' || parts.kind == 'F')) ||
           generated_is_basic_closure(name) || spelling_is_state_machine(name);
}

/* Adds up to `count` arguments from the list, in angle brackets. */
static void add_arguments(struct cursor *list, size_t count, struct buffer *out)
{
    size_t added = 0;
    for (; added < count && cursor_more(list); added++) {
        buffer_add_text(out, added ? ", " : "<");
        buffer_add_span(out, cursor_string(list));
    }
    if (added)
        buffer_add_byte(out, '>');
}

/* Removes the suffix from a name such as Dictionary`2, and returns its number. */
static size_t take_arity(struct span *name)
{
    struct span digits = span_from(*name, index_of(*name, '`') + 1);
    size_t arity = 0;
    for (size_t i = 0; i < digits.size; i++) {
        if (digits.data[i] < '0' || digits.data[i] > '9')
            return 0;
        arity = arity * 10 + (size_t)(digits.data[i] - '0');
    }
    if (arity)
        *name = before(*name, '`');
    return arity;
}

static void add_namespace(struct span *name, struct buffer *out)
{
    /* F# keeps what belongs to the file or module Shop.Orders in <StartupCode$App>.$Shop.Orders. */
    if (span_starts_with(*name, "<StartupCode$") &&
        span_starts_with(span_from(*name, index_of(*name, '>')), ">.$"))
        *name = span_from(*name, index_of(*name, '>') + 3);
    size_t size = before(*name, '<').size;
    while (size > 0 && name->data[size - 1] != '.')
        size--;
    buffer_add(out, name->data, size);
    *name = span_from(*name, size);
}

/* The generated part of a type's name, which follows the part that the programmer wrote. */
struct hidden_type {
    bool present;
    bool is_outermost;
    struct span state_machine_of;
    struct span binding;     /* the F# binding that a closure or state machine is named after */
    struct cursor arguments; /* the remaining ones, which copy the owning method's */
};

static bool take_hidden(struct span name, struct hidden_type *hidden)
{
    struct generated parts;
    struct span binding = generated_fsharp_stem(name);
    if (binding.size)
        hidden->binding = binding;
    else if (parse_generated(name, &parts) && (parts.kind == 'c' || parts.kind == 'd'))
        hidden->state_machine_of = parts.owner;
    else if (generated_is_basic_closure(name) || spelling_is_state_machine(name))
        hidden->state_machine_of = generated_basic_machine_stem(name);
    else
        return false;
    hidden->present = true;
    return true;
}

static struct hidden_type add_written_type(struct type_name type, struct buffer *out)
{
    struct hidden_type hidden = {.arguments = cursor_over(type.arguments)};
    struct cursor nesting = cursor_over(type.nesting);
    for (bool outermost = true; cursor_more(&nesting); outermost = false) {
        struct span name = cursor_string(&nesting);
        size_t arity = take_arity(&name);
        if (take_hidden(name, &hidden)) {
            hidden.is_outermost |= outermost;
            continue;
        }
        if (outermost)
            add_namespace(&name, out);
        else
            buffer_add_byte(out, '.');
        struct generated parts;
        buffer_add_span(out,
                        parse_generated(name, &parts) && parts.kind == 'F' ? parts.suffix : name);
        /*
         * Only C# and Visual Basic always put the arity in the name, so the innermost type takes
         * all remaining arguments.
         */
        add_arguments(&hidden.arguments, cursor_more(&nesting) ? arity : SIZE_MAX, out);
    }
    return hidden;
}

/* In the name of a generated type, an explicit interface's dots are written as hyphens. */
static void add_plain_method(struct span name, bool from_type_name, struct buffer *out)
{
    for (size_t i = 0; i < name.size; i++)
        buffer_add_byte(out, from_type_name && name.data[i] == '-' ? '.' : name.data[i]);
}

bool spelling_is_written_binding(struct span stem)
{
    return stem.size && !span_is(stem, "clo") && !span_starts_with(stem, "<") &&
           !span_starts_with(stem, "Pipe #") && index_of(stem, '$') == stem.size;
}

static void add_method(struct span name, bool from_type_name, struct cursor arguments,
                       struct buffer *out)
{
    struct span inner_function = generated_fsharp_stem(name);
    if (generated_is_basic_lambda(name) ||
        (inner_function.size && !spelling_is_written_binding(inner_function))) {
        buffer_add_text(out, "." LAMBDA);
        return;
    }
    name = inner_function.size ? inner_function : span_is(name, "main@") ? before(name, '@') : name;
    struct generated inner[MAX_GENERATED_NESTING];
    size_t count = 0;
    while (count < COUNT_OF(inner) && parse_generated(name, &inner[count]) &&
           inner[count].owner.size)
        name = inner[count++].owner;

    buffer_add_byte(out, '.');
    add_plain_method(name, from_type_name, out);
    while (count-- > 0) {
        if (inner[count].kind == 'g') {
            buffer_add_byte(out, '.');
            buffer_add_span(out, before(inner[count].suffix, '|'));
        } else if (inner[count].kind == 'b') {
            add_arguments(&arguments, SIZE_MAX, out);
            buffer_add_text(out, "." LAMBDA);
        }
    }
    add_arguments(&arguments, SIZE_MAX, out);
}

static bool is_fsharp_step(struct span method)
{
    static const char *const steps[] = {
        "MoveNext",
        "SetStateMachine",
        "get_ResumptionPoint",
        "get_Data",
        "set_Data",
        "GenerateNext",
        "Close",
        "get_CheckClose",
        "get_LastGenerated",
        "GetFreshEnumerator",
    };
    for (size_t i = 0; i < COUNT_OF(steps); i++) {
        if (span_is(method, steps[i]))
            return true;
    }
    return false;
}

/*
 * Apart from Invoke and a state machine's methods, a closure has only its constructor and the
 * methods of an object expression.
 */
static void add_fsharp_method(struct span binding, struct span method, struct cursor arguments,
                              struct buffer *out)
{
    bool is_written = spelling_is_written_binding(binding);
    if (is_written)
        add_method(binding, true, arguments, out);
    if (span_is(method, "Invoke") || (!is_written && is_fsharp_step(method))) {
        buffer_add_text(out, "." LAMBDA);
    } else if (!is_fsharp_step(method)) {
        buffer_add_text(out, "." CLOSURE ".");
        buffer_add_span(out, method);
    }
}

void spell_method(struct type_name type, struct span method, struct span arguments,
                  struct buffer *out)
{
    struct hidden_type hidden = add_written_type(type, out);
    struct buffer list = {0};
    buffer_add_span(&list, cursor_rest(&hidden.arguments));
    buffer_add_span(&list, arguments);
    struct cursor all_arguments = cursor_over(buffer_span(&list));

    if (hidden.binding.size) {
        add_fsharp_method(hidden.binding, method, all_arguments, out);
    } else if (hidden.state_machine_of.size) {
        add_method(hidden.state_machine_of, true, all_arguments, out);
    } else {
        /* Add {closure}, or a closure's constructor would look like the enclosing type's. */
        if (hidden.present && !span_starts_with(method, "<") && !generated_is_basic_lambda(method))
            buffer_add_text(out, "." CLOSURE);
        add_method(method, false, all_arguments, out);
    }
    buffer_free(&list);
}

void spell_type(struct type_name type, struct buffer *out)
{
    struct span alone = span_slice(type.nesting, 0, type.nesting.size - 1);
    const char *keyword = keyword_of_type(alone);
    if (keyword) {
        buffer_add_text(out, keyword);
        return;
    }
    if (span_is(alone, "System.Nullable`1")) {
        buffer_add_span(out, before(type.arguments, '\0'));
        buffer_add_byte(out, '?');
        return;
    }
    size_t start = out->size;
    struct hidden_type hidden = add_written_type(type, out);
    if (spelling_is_written_binding(hidden.binding))
        add_method(hidden.binding, true, hidden.arguments, out);
    else if (hidden.state_machine_of.size)
        add_method(hidden.state_machine_of, true, hidden.arguments, out);
    else if (hidden.present)
        buffer_add_text(out, "." CLOSURE);
    /* The runtime's allocation events omit enclosing types, which leaves a dot to remove. */
    if (hidden.is_outermost && out->size > start) {
        memmove(out->data + start, out->data + start + 1, out->size - start - 1);
        buffer_truncate(out, out->size - 1);
    }
}

void spell_array(unsigned rank, size_t start, struct buffer *out)
{
    /* C# puts the outermost rank first: an array of int[,] is int[][,]. */
    size_t place = out->size;
    while (place > start && out->data[place - 1] == ']') {
        size_t open = place - 1;
        while (open > start && out->data[open - 1] == ',')
            open--;
        if (open == start || out->data[open - 1] != '[')
            break;
        place = open - 1;
    }
    size_t inner = out->size - place;
    size_t size = rank ? rank + 1 : 2;
    if (!buffer_extend(out, size))
        return;
    memmove(out->data + place + size, out->data + place, inner);
    memset(out->data + place, ',', size);
    out->data[place] = '[';
    out->data[place + size - 1] = ']';
}

struct span spell_field(struct span name)
{
    return generated_field(name).name;
}

struct span spelling_dynamic_number(struct span name)
{
    /* The last two are Dapper's, which end in a GUID. */
    static const struct {
        const char *start;
        const char *digits;
        size_t least;
    } forms[] = {{COMPILED_EXPRESSION, "0123456789", 1},
                 {"Regex", "0123456789", 1},
                 {"Deserialize", "0123456789abcdef-", 36},
                 {"ParamInfo", "0123456789abcdef-", 36}};
    for (size_t i = 0; i < COUNT_OF(forms); i++) {
        if (!span_starts_with(name, forms[i].start))
            continue;
        struct span rest = span_from(name, strlen(forms[i].start));
        size_t size = 0;
        while (size < rest.size &&
               memchr(forms[i].digits, rest.data[size], strlen(forms[i].digits)))
            size++;
        if (size >= forms[i].least && (size == rest.size || rest.data[size] == '_'))
            return span_slice(rest, 0, size);
    }
    return (struct span){0};
}

void spell_dynamic_method(struct span name, struct buffer *out)
{
    struct span number = spelling_dynamic_number(name);
    size_t start = number.size ? (size_t)(number.data - name.data) : 0;
    buffer_add_span(out, span_slice(name, 0, start));
    buffer_add_span(out, span_from(name, start + number.size));
}
