#include "cli/analysis/view_types.h"

#include "cli/support/memory.h"

#define DEFINE_VIEW(id, name, code, ...)            \
    extern const struct view_code code##_view_code; \
    const struct view_type id##_view = {name, DESCRIPTOR_OF(id), &code##_view_code};
EACH_DESCRIPTOR(DEFINE_VIEW, SKIP_ROW)

#define LIST_VIEW(id, ...) &id##_view,
const struct view_type *const view_types[] = {EACH_DESCRIPTOR(LIST_VIEW, SKIP_ROW) NULL};

const struct view_type *view_type_named(const char *name)
{
    for (size_t i = 0; view_types[i]; i++) {
        if (strcmp(view_types[i]->name, name) == 0)
            return view_types[i];
    }
    return NULL;
}

const struct view_type *view_type_default(const struct recording *recording)
{
    for (size_t i = 0; view_types[i]; i++) {
        if (view_type_is_in(view_types[i], recording))
            return view_types[i];
    }
    return &cpu_view;
}

char *view_type_names(void)
{
    struct buffer names = {0};
    for (size_t i = 0; view_types[i]; i++) {
        const char *separator = i == 0 ? "" : view_types[i + 1] ? ", " : " or ";
        buffer_add_format(&names, "%s%s", separator, view_types[i]->name);
    }
    return buffer_take(&names);
}
