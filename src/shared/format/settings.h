/* Reads the settings that agent_protocol.h describes. */
#ifndef CORSCOPE_SHARED_FORMAT_SETTINGS_H
#define CORSCOPE_SHARED_FORMAT_SETTINGS_H

#include "shared/base/buffer.h"
#include "shared/format/agent_protocol.h"
#include "shared/format/callbacks.h"
#include "shared/format/format.h"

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

/* Hexadecimal lets a value hold any byte. The zero in front keeps it from reading as a number. */
static inline void settings_add_bytes(struct buffer *settings, const char *name, struct span bytes)
{
    buffer_add_format(settings, "%s=0x", name);
    for (size_t i = 0; i < bytes.size; i++)
        buffer_add_format(settings, "%02x", bytes.data[i]);
    buffer_add_byte(settings, ',');
}

static inline void settings_bytes(struct span value, struct buffer *out)
{
    for (size_t i = 2; i + 1 < value.size; i += 2) {
        const char digits[] = {(char)value.data[i], (char)value.data[i + 1], 0};
        buffer_add_byte(out, (uint8_t)strtoul(digits, NULL, 16));
    }
}

static inline enum agent_role settings_role(const char *settings)
{
    if (settings_find(settings, "calls").data || settings_find(settings, "watch").data)
        return ROLE_PROBER;
    bool walks = settings_number(settings_find(settings, "callbacks")) & FAMILY_BIT(HEAP_WALK);
    walks |= settings_number(settings_find(settings, "live")) == LIVE_EXACT;
    if (walks)
        return ROLE_HEAP_WALKER;
    return settings_find(settings, "requests").data && !settings_find(settings, "no_probes").data
               ? ROLE_PROBER
               : ROLE_NOTIFIED;
}

/* Whether only --requests would take the main slot, which it can do without. */
static inline bool settings_may_spare_slot(const char *settings)
{
    return settings_role(settings) == ROLE_PROBER && !settings_find(settings, "calls").data &&
           !settings_find(settings, "watch").data;
}

#define WITHOUT_PROBES "no_probes=1,"

/* For messages about the main slot. */
static inline const char *role_needs(enum agent_role role)
{
    return role == ROLE_PROBER ? "probes and call tracing need"
                               : "heap walks and --alloc=exact --live need";
}

#endif
