/* Reads the settings that recording/agent_protocol.h describes. */
#ifndef CORSCOPE_AGENT_SETTINGS_H
#define CORSCOPE_AGENT_SETTINGS_H

#include "base/cursor.h"

#include <stdlib.h>

/* The value, which has null data if the name is absent. */
static inline struct span settings_find(const char *settings, const char *name)
{
    size_t name_size = strlen(name);
    while (*settings) {
        size_t size = strcspn(settings, ",");
        if (strncmp(settings, name, name_size) == 0 && settings[name_size] == '=')
            return span_from((struct span){(const uint8_t *)settings, size}, name_size + 1);
        settings += size + (settings[size] == ',');
    }
    return (struct span){0};
}

/* Zero if it is not a number. */
static inline uint64_t settings_number(struct span value)
{
    return value.data ? strtoull((const char *)value.data, NULL, 10) : 0;
}

#endif
