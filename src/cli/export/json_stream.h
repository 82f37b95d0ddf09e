/* Writes JSON a piece at a time, since a large profile would not fit in memory as one document. */
#ifndef CORSCOPE_CLI_EXPORT_JSON_STREAM_H
#define CORSCOPE_CLI_EXPORT_JSON_STREAM_H

#include "cli/analysis/findings/findings.h"

#include <jansson.h>
#include <stdio.h>

/*
 * Writes and releases a value. It escapes control characters so that the text is safe on a
 * terminal, and `<` so that it can be embedded in an HTML page.
 */
void json_put(FILE *out, json_t *value);

/* Writes and releases an object without its closing brace, for more members to follow. */
void json_put_open(FILE *out, json_t *object);

/* Writes and releases an array's element, on a line of its own. */
void json_put_element(FILE *out, size_t index, json_t *value);

/* The indexes of the frames from the root to a node, as an array. */
void json_put_stack(FILE *out, const struct profile *profile, uint32_t node);

/* An object with those of `route`, `trace_id` and `span_id` that the request has. */
json_t *json_request(struct request request);

json_t *json_texts(char **texts); /* of an stb_ds array */
json_t *json_findings(const struct findings *findings);
json_t *json_number_if_known(uint64_t number);
json_t *json_cell(enum column_type type, const struct cell *cell);
json_t *json_frame(const struct profile_frame *frame);
const char *json_frame_kind(enum frame_kind kind);

#endif
