/* Parses a trace's description of an event type, in each of its three layouts. */
#ifndef CORSCOPE_CLI_EVENTPIPE_METADATA_H
#define CORSCOPE_CLI_EVENTPIPE_METADATA_H

#include "cli/eventpipe/catalogue.h"

enum provider_kind provider_kind_of(const char *name);

/* NULL if the row is malformed. Fields that cannot be understood only leave the type without any.
 */
struct event_type *metadata_parse(struct trace_format format, struct span row,
                                  struct event_provider *(*find_provider)(void *, const char *name),
                                  void *context);
void metadata_free(struct event_type *type);

#endif
