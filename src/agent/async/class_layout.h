/* Asks the runtime where a class keeps a field that we know by name. Signal-safe. */
#ifndef CORSCOPE_AGENT_ASYNC_CLASS_LAYOUT_H
#define CORSCOPE_AGENT_ASYNC_CLASS_LAYOUT_H

#include "agent/async/type_facts.h"
#include "agent/core/modules.h"

enum { MAX_ANCESTORS = 32, MAX_TYPE_ARGUMENTS = 8 };

struct class
{
    ClassID id;
    const struct module *module; /* NULL if the runtime or we do not know the class */
    mdTypeDef token;
    ClassID parent;
    uint32_t argument_count;
    ClassID arguments[MAX_TYPE_ARGUMENTS];
};

/* The type must be genuine, or zero. */
struct class class_of(ClassID id);

/* For a field that the class itself declares. A struct's offsets are those in its boxed form. */
uint32_t class_field_offset(const struct class *class, mdFieldDef token);

/* An object has the field if its class is the one named here, or derives from that. */
struct field_rule {
    enum type_fact fact;
    const char *namespace;
    const char *type;  /* NULL for any class that declares the field, or for any at all */
    const char *field; /* NULL if the fact is no offset, but just `within` */
    size_t within;     /* an offset within the field */
};

/*
 * Returns the first rule for the fact that applies to the class or an ancestor, and moves to that.
 */
const struct field_rule *field_rule_find(const struct field_rule *rules, size_t count,
                                         struct class *class, enum type_fact fact);

/* Returns zero if no rule applies. */
uint32_t field_rule_offset(const struct field_rule *rules, size_t count, ClassID type,
                           enum type_fact fact);

#endif
