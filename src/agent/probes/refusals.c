#include "agent/probes/refusals.h"

#include "agent/naming/names.h"

#include <pthread.h>
#include <stdio.h>

enum { MAX_SHOWN = 10 };

/* One lock serves all clients, since it is taken only while methods are selected or compiled. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static void add_note(struct refusals *refusals, const struct module *module, mdMethodDef method,
                     const char *reason)
{
    struct buffer note = {0};
    name_definition(module, method, &note);
    buffer_add_format(&note, " cannot be probed: %s.", reason);
    buffer_add_byte(&note, 0);
    /* A note does not tell overloads apart, so it may be there already. */
    if (note.size && !span_equal(buffer_span(&note), buffer_span(&refusals->last_note)))
        buffer_add_span(&refusals->notes, buffer_span(&note));
    buffer_free(&refusals->last_note);
    refusals->last_note = note;
}

void refusals_add(struct refusals *refusals, const struct module *module, mdMethodDef method,
                  const char *reason)
{
    uint64_t key = method_key(module, method);
    pthread_mutex_lock(&lock);
    if (!idmap_get(&refusals->methods, key) && idmap_put(&refusals->methods, key, true) &&
        refusals->methods.count <= MAX_SHOWN)
        add_note(refusals, module, method, reason);
    pthread_mutex_unlock(&lock);
}

bool refusals_have(const struct refusals *refusals, const struct module *module, mdMethodDef method)
{
    pthread_mutex_lock(&lock);
    bool found = idmap_get(&refusals->methods, method_key(module, method));
    pthread_mutex_unlock(&lock);
    return found;
}

size_t refusals_count(const struct refusals *refusals)
{
    pthread_mutex_lock(&lock);
    size_t count = refusals->methods.count;
    pthread_mutex_unlock(&lock);
    return count;
}

void refusals_write(struct refusals *refusals, struct client *client, bool is_last_call)
{
    pthread_mutex_lock(&lock);
    client_write_notes(client, &refusals->notes);
    if (is_last_call && refusals->methods.count > MAX_SHOWN) {
        char note[100];
        snprintf(note, sizeof(note),
                 "%zu more of the methods cannot be probed, for reasons like these.",
                 refusals->methods.count - MAX_SHOWN);
        client_note(client, note);
    }
    pthread_mutex_unlock(&lock);
}

void refusals_free(struct refusals *refusals)
{
    idmap_free(&refusals->methods);
    buffer_free(&refusals->notes);
    buffer_free(&refusals->last_note);
}
