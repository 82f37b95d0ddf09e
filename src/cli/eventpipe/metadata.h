/* Parses a trace's description of an event type, in any of the format's three encodings. */
#ifndef CORSCOPE_CLI_EVENTPIPE_METADATA_H
#define CORSCOPE_CLI_EVENTPIPE_METADATA_H

#include "cli/eventpipe/intern_table.h"

enum provider_kind provider_kind_of(const char *name);

/* Returns NULL if the row is malformed. If only its fields are, returns a type without fields. */
struct event_type *metadata_parse(struct trace_format format, struct span row,
                                  struct event_provider *(*find_provider)(void *, const char *name),
                                  void *context);
void metadata_free(struct event_type *type);

#endif
