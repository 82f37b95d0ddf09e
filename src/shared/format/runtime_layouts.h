/* The names and fields of the runtime's own events, for the agent and the trace importer alike. */
#ifndef CORSCOPE_SHARED_FORMAT_RUNTIME_LAYOUTS_H
#define CORSCOPE_SHARED_FORMAT_RUNTIME_LAYOUTS_H

#include <stdint.h>

/*
 * `fields` lists each field as TYPE:NAME followed by a space. The types are 1, 2, 4 and 8 for
 * unsigned numbers of that size, i and l for signed ones of 4 and 8 bytes, v for a varint, d
 * double, b bool, p pointer, x handle, g GUID, s string, and t for UTF-8 text after its length.
 *
 * TYPE:NAME[OTHER] is an array whose length is in the earlier field OTHER, and {:NAME[OTHER] ... }
 * is an array of objects.
 */
struct event_layout {
    uint32_t id;
    const char *name;
    const char *fields;
};

/* Each array is in order of id, and ends with an entry that has no name. */
extern const struct event_layout runtime_layouts[], rundown_layouts[];

/* The `fields` of one of runtime_layouts, or NULL. */
const char *runtime_fields_of(uint32_t id);

/* The names of a field's values, for format_choice(). NULL if they have none. */
const char *runtime_choices(uint32_t event, const char *field);

#endif
