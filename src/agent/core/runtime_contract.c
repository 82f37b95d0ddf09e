#include "agent/core/runtime_contract.h"

#include "agent/core/clr.h"
#include "shared/platform/os_process.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct descriptor {
    char magic[8];
    uint32_t flags;
    uint32_t json_size;
    const char *json; /* {"types":{"Thread":{"Id":16}},"globals":{"ThreadStore":[[3],"pointer"]}} */
    uint32_t pointer_count;
    const uintptr_t *pointers;
};

static const struct descriptor *find_descriptor(void)
{
    const struct descriptor *found =
        os_process_find_export(clr->vtbl, "DotNetRuntimeContractDescriptor");
    return found && memcmp(found->magic, "DNCCDAC", sizeof(found->magic)) == 0 ? found : NULL;
}

/* Finds the first member of that name whose value starts with `opening`, and returns the rest. */
static const char *find_member(const char *json, const char *name, const char *opening)
{
    char key[80];
    snprintf(key, sizeof(key), "\"%s\":%s", name, opening);
    const char *found = json ? strstr(json, key) : NULL;
    return found ? found + strlen(key) : NULL;
}

long contract_offset(const char *type, const char *field)
{
    const struct descriptor *descriptor = find_descriptor();
    const char *fields = find_member(descriptor ? descriptor->json : NULL, type, "{");
    const char *value = find_member(fields, field, "");
    /* The value is a number, or an array that starts with one. */
    return value && value < fields + strcspn(fields, "}") ? strtol(value + (*value == '['), NULL, 0)
                                                          : -1;
}

uintptr_t contract_global(const char *name)
{
    const struct descriptor *descriptor = find_descriptor();
    const char *value = find_member(descriptor ? descriptor->json : NULL, name, "[[");
    unsigned long index = value ? strtoul(value, NULL, 10) : 0;
    return value && index < descriptor->pointer_count ? descriptor->pointers[index] : 0;
}
