#include "agent/async/route.h"

#include "agent/async/type_facts.h"
#include "shared/base/inlining.h"

enum { WORD = sizeof(uintptr_t) };

static void add_unit(struct request_labels *out, WCHAR unit)
{
    if (out->route.length < MAX_ROUTE_UNITS)
        out->route.units[out->route.length++] = unit;
}

static void add_text(struct request_labels *out, const char *text)
{
    while (*text)
        add_unit(out, (WCHAR)*text++);
}

static bool add_string(struct heap_reader *reader, ObjectID string, struct request_labels *out)
{
    uint32_t length = string_read(reader, string, out->route.units + out->route.length,
                                  MAX_ROUTE_UNITS - out->route.length);
    out->route.length += length;
    return length;
}

static bool add_method(struct heap_reader *reader, ObjectID request, struct request_labels *out)
{
    /* In the order of Kestrel's enum HttpMethod, whose None is the highest byte. */
    static const char *const names[] = {"GET",   "PUT",   "DELETE",  "POST",   "HEAD",
                                        "TRACE", "PATCH", "CONNECT", "OPTIONS"};
    uintptr_t field = field_address(reader, request, FIELD_HTTP_METHOD);
    uint8_t method = field ? (uint8_t)heap_int(reader, field) : UINT8_MAX;
    if (method == UINT8_MAX)
        return false;
    add_text(out, method < COUNT_OF(names) ? names[method] : "OTHER");
    add_unit(out, ' ');
    return true;
}

static WCHAR lower(WCHAR unit)
{
    return unit >= 'A' && unit <= 'Z' ? (WCHAR)(unit - 'A' + 'a') : unit;
}

/* `parameter` is what a template has between braces, such as `action=Index`. */
static bool is_named(struct heap_reader *reader, const WCHAR *parameter, size_t length,
                     ObjectID key)
{
    WCHAR name[32];
    uint32_t size = string_read(reader, key, name, COUNT_OF(name));
    for (uint32_t i = 0; i < size; i++) {
        if (i == length || lower(parameter[i]) != lower(name[i]))
            return false;
    }
    return size && (size == length || parameter[size] == '=' || parameter[size] == ':' ||
                    parameter[size] == '?');
}

/*
 * All actions of a conventional route share one template. Each action's endpoint says which values
 * it requires of `{controller}` and the like, so we write those in their place.
 */
static bool add_required_value(struct heap_reader *reader, ObjectID values, const WCHAR *parameter,
                               size_t length, struct request_labels *out)
{
    enum { MAX_VALUES = 8 };
    uint32_t count = values ? (uint32_t)heap_peek(reader, values + LENGTH_OFFSET) : 0;
    for (uintptr_t i = 0; i < count && i < MAX_VALUES; i++) {
        uintptr_t pair = values + ELEMENTS_OFFSET + i * 2 * WORD;
        if (is_named(reader, parameter, length, heap_peek(reader, pair)))
            return add_string(reader, heap_peek(reader, pair + WORD), out);
    }
    return false;
}

static void add_template(struct heap_reader *reader, ObjectID pattern, ObjectID text,
                         struct request_labels *out)
{
    WCHAR template[MAX_ROUTE_UNITS];
    uint32_t length = string_read(reader, text, template, MAX_ROUTE_UNITS);
    ObjectID values =
        field_word(reader, field_word(reader, pattern, FIELD_REQUIRED_VALUES), FIELD_ROUTE_VALUES);
    uint32_t at = length > 1 && template[0] == '~' && template[1] == '/';
    if (at == length || template[at] != '/')
        add_unit(out, '/');
    for (; at < length; at++) {
        uint32_t end = at;
        while (template[at] == '{' && end < length && template[end] != '}')
            end++;
        if (end > at && end < length &&
            add_required_value(reader, values, template + at + 1, end - at - 1, out))
            at = end;
        else
            add_unit(out, template[at]);
    }
}

/* The middleware that runs the pipeline again saves the endpoint in HttpContext.Items. */
RARE_PATH static ObjectID saved_endpoint(struct heap_reader *reader, ObjectID request)
{
    enum { STEPS_TO_DICTIONARY = 3, ENTRY_SIZE = 3 * WORD, MAX_ENTRIES = 64 };
    static const WCHAR key[] = u"__OriginalEndpoint";
    ObjectID items = request;
    for (int step = 0; step < STEPS_TO_DICTIONARY; step++)
        items = field_word(reader, items, FIELD_ITEMS);
    ObjectID entries = field_word(reader, items, FIELD_ENTRIES);
    uint32_t count = entries ? (uint32_t)heap_peek(reader, entries + LENGTH_OFFSET) : 0;
    for (uintptr_t i = 0; i < count && i < MAX_ENTRIES; i++) {
        uintptr_t entry = entries + ELEMENTS_OFFSET + i * ENTRY_SIZE;
        if (string_is(reader, heap_peek(reader, entry), key, COUNT_OF(key) - 1))
            return heap_word(reader, entry + WORD);
    }
    return 0;
}

ObjectID route_endpoint_of(struct heap_reader *reader, ObjectID request)
{
    enum { STATUS_OK = 200 };
    ObjectID saved =
        field_int(reader, request, FIELD_STATUS) == STATUS_OK ? 0 : saved_endpoint(reader, request);
    return saved ? saved : field_word(reader, request, FIELD_ENDPOINT);
}

RARE_PATH bool route_read(struct heap_reader *reader, ObjectID request, struct request_labels *out)
{
    if (!add_method(reader, request, out))
        return false;
    ObjectID endpoint = route_endpoint_of(reader, request);
    out->lacks_endpoint = !endpoint;
    if (!endpoint) {
        out->route.length = 0;
        add_text(out, NOT_ROUTED);
        return true;
    }
    ObjectID pattern = field_word(reader, endpoint, FIELD_ROUTE_PATTERN);
    ObjectID text = field_word(reader, pattern, FIELD_TEMPLATE);
    if (text)
        add_template(reader, pattern, text, out);
    else if (!add_string(reader, field_word(reader, endpoint, FIELD_DISPLAY_NAME), out))
        add_text(out, "[nameless endpoint]");
    return true;
}
