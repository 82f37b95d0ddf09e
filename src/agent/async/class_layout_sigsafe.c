#include "agent/async/class_layout.h"

#include "agent/core/module_index.h"
#include "shared/image/async_methods.h"

enum { WORD = sizeof(uintptr_t), MAX_FIELDS = 256 };

struct class class_of(ClassID id)
{
    struct class class = {.id = id};
    ModuleID module;
    if (id && SUCCEEDED(CLR(GetClassIDInfo2, id, &module, &class.token, &class.parent,
                            MAX_TYPE_ARGUMENTS, &class.argument_count, class.arguments)))
        class.module = module_index_find(module);
    return class;
}

uint32_t class_field_offset(const struct class *class, mdFieldDef token)
{
    COR_FIELD_OFFSET fields[MAX_FIELDS];
    uint32_t count = 0;
    if (!token || FAILED(CLR(GetClassLayout, class->id, fields, MAX_FIELDS, &count, NULL)))
        return 0;
    /* For a struct, the runtime does not count the word that a boxed one starts with. */
    uint32_t header = metadata_type_is_struct(&class->module->metadata, class->token) ? WORD : 0;
    for (uint32_t i = 0; i < count && i < MAX_FIELDS; i++) {
        if (fields[i].field == token)
            return header + fields[i].offset;
    }
    return 0;
}

static uint32_t offset_in_hierarchy(struct class class, const char *name)
{
    for (int level = 0; class.module && level < MAX_ANCESTORS; level++) {
        mdFieldDef field = metadata_find_field(&class.module->metadata, class.token, name);
        if (field)
            return class_field_offset(&class, field);
        class = class_of(class.parent);
    }
    return 0;
}

static bool applies_to(const struct field_rule *rule, const struct class *class)
{
    const struct metadata *metadata = &class->module->metadata;
    struct metadata_type name = metadata_type(metadata, class->token);
    if (rule->type)
        return metadata_type_is(name, rule->namespace, rule->type);
    return span_is(name.namespace, rule->namespace) &&
           (!rule->field || metadata_find_field(metadata, class->token, rule->field));
}

const struct field_rule *field_rule_find(const struct field_rule *rules, size_t count,
                                         struct class *class, enum type_fact fact)
{
    for (int level = 0; class->module && level < MAX_ANCESTORS; level++) {
        for (const struct field_rule *rule = rules; rule < rules + count; rule++) {
            if (rule->fact == fact && applies_to(rule, class))
                return rule;
        }
        *class = class_of(class->parent);
    }
    return NULL;
}

uint32_t field_rule_offset(const struct field_rule *rules, size_t count, ClassID type,
                           enum type_fact fact)
{
    struct class class = class_of(type);
    const struct field_rule *rule = field_rule_find(rules, count, &class, fact);
    if (rule && !rule->field)
        return (uint32_t)rule->within;
    uint32_t offset = rule ? offset_in_hierarchy(class, rule->field) : 0;
    return offset ? offset + (uint32_t)rule->within : 0;
}
