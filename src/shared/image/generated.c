#include "shared/image/generated.h"

static bool is_digit(uint8_t byte)
{
    return byte >= '0' && byte <= '9';
}

static bool take_prefix(struct span *name, const char *prefix)
{
    bool found = span_starts_with(*name, prefix);
    *name = found ? span_from(*name, strlen(prefix)) : *name;
    return found;
}

static struct span without_last_digits(struct span name)
{
    while (name.size && is_digit(name.data[name.size - 1]))
        name.size--;
    return name;
}

static bool take_last(struct span *name, char wanted)
{
    bool found = name->size && name->data[name->size - 1] == (uint8_t)wanted;
    name->size -= found;
    return found;
}

static uint32_t last_number(struct span name)
{
    uint32_t number = 0;
    for (size_t i = without_last_digits(name).size; i < name.size; i++)
        number = number * 10 + (uint32_t)(name.data[i] - '0');
    return number;
}

/* `<total>5__2` is a hoisted local, and `<Total>k__BackingField` holds a property. */
static struct generated_field csharp_field(struct span name, const uint8_t *close)
{
    size_t size = (size_t)(close - name.data);
    bool is_hoisted = span_starts_with(span_from(name, size), ">5__");
    return (struct generated_field){is_hoisted ? GENERATED_HOISTED : GENERATED_PLAIN,
                                    span_slice(name, 1, size - 1),
                                    is_hoisted ? last_number(name) : 0};
}

struct generated_field generated_field(struct span name)
{
    /* The first prefix that matches wins. */
    static const struct {
        const char *prefix;
        enum generated_role role;
    } known[] = {
        {"<>4__this", GENERATED_THIS},
        {"$VB$Me", GENERATED_THIS},
        {"<>1__state", GENERATED_STATE},
        {"$State", GENERATED_STATE},
        {"<>t__builder", GENERATED_BUILDER},
        {"$Builder", GENERATED_BUILDER},
        {"<>2__current", GENERATED_CURRENT},
        {"$Current", GENERATED_CURRENT},
        {"<>u__", GENERATED_AWAITER},
        {"<>8__", GENERATED_CLOSURE},
        {"CS$<>8__", GENERATED_CLOSURE},
        {"$VB$Closure_", GENERATED_CLOSURE},
        {"$VB$NonLocal_", GENERATED_CLOSURE},
        {"$VB$ResumableLocal_$VB$Closure_", GENERATED_CLOSURE},
        {"<>", GENERATED_HIDDEN},
        {"CS$", GENERATED_HIDDEN},
        {"VB$", GENERATED_HIDDEN},
        {"$P_", GENERATED_HIDDEN},
        {"$InitialThreadId", GENERATED_HIDDEN},
        {"builder@", GENERATED_HIDDEN},
    };
    for (size_t i = 0; i < COUNT_OF(known); i++) {
        if (span_starts_with(name, known[i].prefix))
            return (struct generated_field){
                .role = known[i].role,
                .name = known[i].role == GENERATED_THIS ? span_of_string("this") : name};
    }
    const uint8_t *close = span_starts_with(name, "<") ? memrchr(name.data, '>', name.size) : NULL;
    if (close)
        return csharp_field(name, close);
    struct span rest = name;
    if (take_prefix(&rest, "$VB$Local_") && rest.size)
        return (struct generated_field){.name = rest};
    if (take_prefix(&rest, "$VB$ResumableLocal_")) {
        rest = without_last_digits(rest);
        if (take_last(&rest, '$') && rest.size)
            return (struct generated_field){GENERATED_HOISTED, rest, last_number(name) + 1};
    }
    /* Visual Basic names its awaiters $A0, $A1 and so on. Other letters mark temporaries. */
    if (span_starts_with(name, "$") && name.size > 2 && without_last_digits(name).size == 2)
        return (struct generated_field){
            .role = name.data[1] == 'A' ? GENERATED_AWAITER : GENERATED_HIDDEN, .name = name};
    /* F# keeps the field of a record or a property in `Name@`. */
    rest = name;
    return (struct generated_field){.name = take_last(&rest, '@') && rest.size ? rest : name};
}

struct generated_field generated_machine_field(struct span name)
{
    enum generated_role role = span_is(name, "ResumptionPoint") || span_is(name, "pc")
                                   ? GENERATED_STATE
                               : span_is(name, "Data")                         ? GENERATED_BUILDER
                               : span_is(without_last_digits(name), "awaiter") ? GENERATED_AWAITER
                               : span_is(name, "current")                      ? GENERATED_CURRENT
                               : span_is(without_last_digits(name), "enum")    ? GENERATED_HIDDEN
                               : span_is(name, "this")                         ? GENERATED_THIS
                                                                               : GENERATED_PLAIN;
    return role == GENERATED_PLAIN ? generated_field(name)
                                   : (struct generated_field){.role = role, .name = name};
}

struct span generated_fsharp_stem(struct span name)
{
    struct span plain = without_last_digits(name);
    name = take_last(&plain, '`') ? plain : name;
    /*
     * For a generic inner function, or one with many arguments, F# makes further types whose names
     * end in T or D.
     */
    if (!take_last(&name, 'T'))
        take_last(&name, 'D');
    struct span stem = without_last_digits(name);
    if (stem.size < name.size && take_last(&stem, '-')) {
        name = stem;
        stem = without_last_digits(name);
    }
    return stem.size < name.size && take_last(&stem, '@') ? stem : (struct span){0};
}

uint32_t generated_fsharp_line(struct span name)
{
    size_t start = generated_fsharp_stem(name).size + 1;
    size_t end = start;
    while (start > 1 && end < name.size && is_digit(name.data[end]))
        end++;
    return last_number(span_slice(name, start, end - start));
}

struct span generated_csharp_owner(struct span name, char kind)
{
    const char mark[] = {'>', kind, '_', '_'};
    const uint8_t *end =
        take_prefix(&name, "<") ? memmem(name.data, name.size, mark, sizeof(mark)) : NULL;
    return span_slice(name, 0, end ? (size_t)(end - name.data) : 0);
}

bool generated_stem_names(struct span stem, struct span name)
{
    for (size_t i = 0; name.size == stem.size && i < name.size; i++) {
        if (name.data[i] != stem.data[i] && (name.data[i] != '.' || stem.data[i] != '-'))
            return false;
    }
    return name.size == stem.size;
}

struct span generated_basic_machine_stem(struct span type_name)
{
    if (!take_prefix(&type_name, "VB$StateMachine_"))
        return (struct span){0};
    const uint8_t *end = type_name.size ? memchr(type_name.data, '_', type_name.size) : NULL;
    if (!end)
        return (struct span){0};
    type_name = span_from(type_name, (size_t)(end - type_name.data) + 1);
    struct span plain = without_last_digits(type_name);
    return take_last(&plain, '`') ? plain : type_name;
}

bool generated_is_helper(struct span method_name)
{
    struct span stem = generated_fsharp_stem(method_name);
    return span_starts_with(method_name, "_Lambda$__R") || span_starts_with(stem, "<") ||
           span_is(span_from(stem, stem.size - strlen("$cont")), "$cont");
}
