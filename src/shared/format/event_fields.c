#include "shared/format/event_fields.h"

#include "shared/format/runtime_layouts.h"

enum { STRING = 0, UNSUPPORTED = UINT8_MAX };

static uint8_t size_of(char type, uint8_t pointer_size)
{
    switch (type) {
    case '1':
    case '2':
    case '4':
    case '8':
        return (uint8_t)(type - '0');
    case 'i':
    case 'b':
        return sizeof(uint32_t);
    case 'l':
    case 'd':
    case 'x':
        return sizeof(uint64_t);
    case 'p':
        return pointer_size;
    case 's':
        return STRING;
    default:
        return UNSUPPORTED;
    }
}

/* If the field has the first of the names, this moves `names` to the next one. */
static bool take_name(const char *field_name, const char **names)
{
    const char *name = *names;
    while (*name && *name != ' ' && *name == *field_name)
        name++, field_name++;
    if (*field_name != ' ' || (*name && *name != ' '))
        return false;
    *names = name + (*name == ' ');
    return true;
}

/*
 * Lists the fields up to the last of `names`. With `whole` it goes on to the end of the object, or
 * to an array of objects. Returns the rest of the layout, or NULL if it cannot.
 */
static const char *plan(struct event_steps *steps, const char *fields, const char *names,
                        bool whole, uint8_t pointer_size)
{
    steps->count = 0;
    while (fields && *fields && *fields != '{' && *fields != '}' && (whole || *names)) {
        uint8_t size = size_of(*fields, pointer_size);
        const char *name = fields + strlen("T:");
        while (*fields != ' ' && *fields != '[')
            fields++;
        if (size == UNSUPPORTED || *fields++ == '[' || steps->count == COUNT_OF(steps->sizes))
            return NULL;
        steps->sizes[steps->count] = size;
        steps->is_wanted[steps->count++] = take_name(name, &names);
    }
    return *names ? NULL : fields;
}

static struct event_value read_string(struct cursor *payload)
{
    struct event_value value = {0, payload->at};
    while (cursor_u16(payload))
        value.number++;
    return payload->failed ? (struct event_value){0} : value;
}

static bool follow(const struct event_steps *steps, struct cursor *payload,
                   struct event_value *values)
{
    for (size_t i = 0; i < steps->count; i++) {
        struct event_value value = {0};
        if (steps->sizes[i] == STRING)
            value = read_string(payload);
        else if (steps->sizes[i] == sizeof(uint64_t))
            value.number = cursor_u64(payload);
        else
            value.number = cursor_uint(payload, steps->sizes[i]);
        if (steps->is_wanted[i])
            *values++ = value;
    }
    return !payload->failed;
}

bool event_read(uint32_t id, const char *names, struct cursor *payload, uint8_t pointer_size,
                struct event_value *values)
{
    struct event_steps steps;
    if (plan(&steps, runtime_fields_of(id), names, false, pointer_size))
        return follow(&steps, payload, values);
    *values = (struct event_value){0};
    for (; *names; names++) {
        if (*names == ' ')
            *++values = (struct event_value){0};
    }
    return false;
}

bool event_elements_open(struct event_elements *elements, uint32_t id, const char *names,
                         struct cursor *payload, uint8_t pointer_size)
{
    struct event_value count = {0};
    elements->left = 0;
    const char *array = plan(&elements->steps, runtime_fields_of(id), "Count", true, pointer_size);
    if (!array || *array != '{' || !follow(&elements->steps, payload, &count) ||
        !plan(&elements->steps, strchr(array, ' ') + 1, names, true, pointer_size))
        return false;
    elements->left = (uint32_t)count.number;
    return true;
}

bool event_elements_next(struct event_elements *elements, struct cursor *payload,
                         struct event_value *values)
{
    if (!elements->left)
        return false;
    elements->left--;
    return follow(&elements->steps, payload, values);
}
