#include "cli/debugger/async_links.h"

#include "cli/debugger/remote_memory.h"
#include "shared/image/async_fields.h"
#include "shared/image/members.h"

#define RULE(link, ...)             \
    {                               \
        LINK_TO_##link, __VA_ARGS__ \
    }

static const struct rule {
    enum async_link link;
    const char *namespace;
    const char *type;
    const char *field;
    size_t within;
} rules[] = {ASYNC_FIELDS(RULE)};

/* The rule names the class that declares the field, or the object's own class. */
static bool applies_to(const struct rule *rule, const struct type_layout *layout,
                       const struct field *field)
{
    if (!span_is(metadata_field_name(field->metadata, field->token), rule->field))
        return false;
    struct metadata_type owner =
        metadata_type(field->metadata, metadata_member_owner(field->metadata, field->token));
    if (!rule->type)
        return span_is(owner.namespace, rule->namespace);
    return metadata_type_is(owner, rule->namespace, rule->type) ||
           metadata_type_is(metadata_type(layout->metadata, layout->token), rule->namespace,
                            rule->type);
}

bool async_link_find(uint64_t object, enum async_link link, struct value *field)
{
    struct value owner = remote_memory_reference(object);
    const struct type_layout *layout =
        value_follow(&owner, &remote_memory) == REACHED ? owner.type.layout : NULL;
    for (uint32_t i = 0; layout && layout->metadata && i < layout->field_count; i++) {
        for (const struct rule *rule = rules; rule < rules + COUNT_OF(rules); rule++) {
            if (rule->link != link || !applies_to(rule, layout, &layout->fields[i]))
                continue;
            *field = value_field(owner, &layout->fields[i]);
            if (rule->within)
                *field = remote_memory_reference(pointer_at(field->at + rule->within));
            return true;
        }
    }
    return false;
}

uint64_t async_link_follow(uint64_t object, enum async_link link)
{
    struct value field;
    return async_link_find(object, link, &field) && field.type.element == ELEMENT_TYPE_OBJECT
               ? pointer_at(field.at)
               : 0;
}
