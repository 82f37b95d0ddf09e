/* Lists of providers, as stb_ds arrays. They say what events an EventPipe session requests. */
#ifndef CORSCOPE_CLI_EVENTPIPE_PROVIDERS_H
#define CORSCOPE_CLI_EVENTPIPE_PROVIDERS_H

#include "cli/eventpipe/event.h"

enum { LEVEL_INFORMATIONAL = 4, LEVEL_VERBOSE = 5 };

struct provider {
    char *name;
    uint64_t keywords;
    uint32_t level;
    char *arguments; /* KEY=VALUE;..., or empty */
};

/*
 * Adds the providers in `spec`, which is NAME[:KEYWORDS[:LEVEL[:ARGUMENTS]]],... Returns an error
 * message, or NULL.
 */
char *providers_parse(const char *spec, struct provider **list);

/*
 * If the provider is already listed, it gets both sets of keywords and the higher level, and keeps
 * any arguments that it has.
 */
void providers_add(struct provider **list, const char *name, uint64_t keywords, uint32_t level,
                   const char *arguments);

struct provider *providers_copy(const struct provider *list);

/*
 * If the list has an EventSource, adds the provider that makes Start and Stop events carry activity
 * ids.
 */
void providers_add_activity_ids(struct provider **list);

/* Adds the runtime's events that tell which method is at which address. */
void providers_add_method_names(struct provider **list);

bool providers_have_runtime(const struct provider *list);

/* The runtime's keywords in the list. */
uint64_t providers_runtime_keywords(const struct provider *list);

/* Removes the runtime's keywords that can crash it, and returns those that it removed. */
uint64_t providers_leave_out_unsafe(struct provider *list);

/* The entry that asks for events of this type, or NULL. */
const struct provider *providers_asking_for(const struct provider *list,
                                            const struct event_type *type);

void providers_free(struct provider *list);

#endif
