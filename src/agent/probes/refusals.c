#include "agent/probes/refusals.h"

#include "agent/naming/names.h"
#include "agent/probes/rejit.h"

#include <pthread.h>
#include <stdio.h>

enum { MAX_SHOWN = 10 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct idmap refused;
static struct buffer notes;

void refusals_add(const struct module *module, mdMethodDef method, const char *reason)
{
    uint64_t key = method_key(module, method);
    pthread_mutex_lock(&lock);
    if (!idmap_get(&refused, key) && idmap_put(&refused, key, true) && refused.count <= MAX_SHOWN) {
        name_definition(module, method, &notes);
        buffer_add_format(&notes, " cannot be probed: %s.", reason);
        buffer_add_byte(&notes, 0);
    }
    pthread_mutex_unlock(&lock);
}

bool refusals_have(const struct module *module, mdMethodDef method)
{
    pthread_mutex_lock(&lock);
    bool found = idmap_get(&refused, method_key(module, method));
    pthread_mutex_unlock(&lock);
    return found;
}

size_t refusals_count(void)
{
    pthread_mutex_lock(&lock);
    size_t count = refused.count;
    pthread_mutex_unlock(&lock);
    return count;
}

void refusals_write(bool for_the_last_time)
{
    pthread_mutex_lock(&lock);
    client_write_notes(probing_client, &notes);
    if (for_the_last_time && refused.count > MAX_SHOWN) {
        char note[100];
        snprintf(note, sizeof(note),
                 "%zu more of the methods cannot be probed, for reasons like these.",
                 refused.count - MAX_SHOWN);
        client_note(probing_client, note);
    }
    pthread_mutex_unlock(&lock);
}

void refusals_clear(void)
{
    pthread_mutex_lock(&lock);
    idmap_free(&refused);
    buffer_free(&notes);
    pthread_mutex_unlock(&lock);
}
