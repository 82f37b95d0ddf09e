#include "cli/eventpipe/layouts.h"

#include "cli/support/memory.h"

static const struct event_layout sampler_layouts[] = {{0, "ThreadSample", "4:Type "}, {0}};

/* These events have no fixed ids, so we match them by name. */
#define PROCESS "v:NamespaceId t:Name t:NamespaceName "
static const struct event_layout system_layouts[] = {
    {0, "ExistingProcess", PROCESS},
    {0, "ProcessCreate", PROCESS},
    {0, "ProcessMapping", "v:Id v:StartAddress v:EndAddress v:FileOffset t:FileName v:MetadataId "},
    {0, "ProcessMappingMetadata", "v:Id t:SymbolMetadata t:VersionMetadata "},
    {0, "ProcessSymbol", "v:Id v:MappingId v:StartAddress v:EndAddress t:Name "},
    {0, "cpu", "v:Value "},
    {0, "cswitch", "v:Value "},
    {0},
};

const struct event_layout *layout_of(const struct event_type *type)
{
    static const struct event_layout *const by_provider[] = {
        [PROVIDER_RUNTIME] = runtime_layouts,       [PROVIDER_RUNDOWN] = rundown_layouts,
        [PROVIDER_SAMPLER] = sampler_layouts,       [PROVIDER_SYSTEM] = system_layouts,
        [PROVIDER_KERNEL_SAMPLES] = system_layouts,
    };
    const struct event_layout *all = by_provider[type->provider->kind];
    for (const struct event_layout *layout = all; layout && layout->name; layout++) {
        if (all == system_layouts ? strcmp(layout->name, type->name) == 0 : layout->id == type->id)
            return layout;
    }
    return NULL;
}

static void add_field(struct event_type *type, enum field_code code, char *name)
{
    arrput(type->fields,
           ((struct field){name, code, (uint32_t)arrlenu(type->fields) + 1, 0, NULL}));
}

static uint32_t latest_field_named(const struct event_type *type, struct span name)
{
    uint32_t index = (uint32_t)arrlenu(type->fields) - 1;
    while (index && !(type->fields[index].name && span_is(name, type->fields[index].name)))
        index--;
    return index;
}

static enum field_code code_of(char letter)
{
    static const char letters[] = "1248ilvdbpxgst{";
    static const enum field_code codes[] = {
        FIELD_U8,     FIELD_U16,     FIELD_U32,    FIELD_U64,   FIELD_I32,
        FIELD_I64,    FIELD_VARUINT, FIELD_DOUBLE, FIELD_BOOL,  FIELD_POINTER,
        FIELD_HANDLE, FIELD_GUID,    FIELD_STRING, FIELD_ARRAY, FIELD_OBJECT};
    return codes[strchr(letters, letter) - letters];
}

/* Returns the text after the closing brace, or the end of the text. */
static const char *add_fields(struct event_type *type, const char *text)
{
    while (*text && *text != '}') {
        enum field_code code = code_of(*text);
        size_t index = arrlenu(type->fields);
        size_t size = strcspn(text += 2, "[ ");
        bool is_counted = text[size] == '[';
        add_field(type, is_counted ? FIELD_COUNTED_ARRAY : code, xformat("%.*s", (int)size, text));
        if (is_counted) {
            const char *other = text + size + 1;
            type->fields[index].length = latest_field_named(
                type, (struct span){(const uint8_t *)other, strcspn(other, "]")});
        }
        if (is_counted || code == FIELD_ARRAY)
            add_field(type, is_counted ? code : FIELD_UTF8_UNIT, NULL);
        text = strchr(text, ' ') + 1;
        if (code == FIELD_OBJECT) {
            text = add_fields(type, text);
            type->fields[index + 1].end = (uint32_t)arrlenu(type->fields);
        }
        type->fields[index].end = (uint32_t)arrlenu(type->fields);
    }
    return *text ? text + 2 : text;
}

void layout_apply(const struct event_layout *layout, struct event_type *type)
{
    free(type->name);
    type->name = xstrdup(layout->name);
    type->is_layout_ours = true;
    type->dialect = type->possible_dialects = 0;
    add_fields(type, layout->fields);
    for (size_t i = 0; i < arrlenu(type->fields); i = type->fields[i].end) {
        if (type->provider->kind == PROVIDER_RUNTIME)
            type->fields[i].choices = runtime_choices(type->id, type->fields[i].name);
        else if (type->provider->kind == PROVIDER_SAMPLER)
            type->fields[i].choices = "Error|External|Managed";
    }
}
