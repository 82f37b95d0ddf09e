#include "cli/export/json_stream.h"

#include "cli/analysis/route_mapper.h"
#include "cli/analysis/trace_id.h"
#include "cli/support/memory.h"
#include "cli/support/text.h"
#include "shared/base/utf8.h"

static void put(FILE *out, json_t *value, size_t bytes_left_off)
{
    char *text = json_dumps(value, JSON_COMPACT | JSON_ENCODE_ANY);
    must(text);
    const uint8_t *plain = (const uint8_t *)text;
    struct cursor c = cursor_over((struct span){plain, strlen(text) - bytes_left_off});
    while (cursor_more(&c)) {
        const uint8_t *start = c.at;
        uint32_t point = *start < 0x80 ? cursor_u8(&c) : utf8_take(&c);
        /* Compact JSON has these characters only inside strings, where an escape is valid. */
        if (point == '<' || (point > '~' && text_is_unsafe(point))) {
            fwrite(plain, 1, (size_t)(start - plain), out);
            fprintf(out, "\\u%04x", point);
            plain = c.at;
        }
    }
    fwrite(plain, 1, (size_t)(c.at - plain), out);
    free(text);
    json_decref(value);
}

void json_put(FILE *out, json_t *value)
{
    put(out, value, 0);
}

void json_put_open(FILE *out, json_t *object)
{
    put(out, object, 1);
}

void json_put_element(FILE *out, size_t index, json_t *value)
{
    fputs(index ? ",\n" : "\n", out);
    json_put(out, value);
}

void json_put_stack(FILE *out, const struct profile *profile, uint32_t node)
{
    size_t depth = profile->nodes[node].depth;
    uint32_t *frames = xcalloc(depth, sizeof(*frames));
    for (size_t i = depth; i-- > 0; node = profile->nodes[node].parent)
        frames[i] = profile->nodes[node].frame;
    for (size_t i = 0; i < depth; i++)
        fprintf(out, i ? ",%u" : "[%u", frames[i]);
    fputc(']', out);
    free(frames);
}

json_t *json_texts(char **texts)
{
    json_t *array = json_array();
    for (size_t i = 0; i < arrlenu(texts); i++)
        json_array_append_new(array, json_string(texts[i]));
    return array;
}

const char *json_frame_kind(enum frame_kind kind)
{
    static const char *const names[] = {
        [FRAME_MANAGED] = "managed", [FRAME_NATIVE] = "native", [FRAME_LIBRARY] = "native",
        [FRAME_STUB] = "stub",       [FRAME_MARKER] = "marker", [FRAME_THREAD] = "thread",
        [FRAME_TYPE] = "type",       [FRAME_GROUP] = "group",   [FRAME_ROUTE] = "route",
        [FRAME_RUNTIME] = "native",
    };
    return names[kind];
}

json_t *json_frame(const struct profile_frame *frame)
{
    const struct frame_identity *is = &frame->is;
    return json_pack("{ss ss ss ss* so* ss* so* so* so*}", "name", is->name, "kind",
                     json_frame_kind(is->kind), "module", is->module, "file", is->file, "line",
                     is->line ? json_integer(is->line) : NULL, "tier", is->tier, "mine",
                     frame_is_applications(frame) ? json_true() : NULL, "inlined",
                     is->is_inlined ? json_true() : NULL, "may_include",
                     frame->may_include ? json_texts((char **)frame->may_include) : NULL);
}

json_t *json_request(struct request request)
{
    json_t *object =
        json_pack("{ss*}", "route", is_real_route(request.route) ? request.route : NULL);
    if (trace_ids_are_set(request.ids))
        json_object_set_new(object, "trace_id", json_string(trace_id_text(request.ids).text));
    if (request.ids.span)
        json_object_set_new(object, "span_id", json_string(span_id_text(request.ids.span).text));
    return object;
}

json_t *json_number_if_known(uint64_t number)
{
    return number == NOT_KNOWN ? json_null() : json_integer((json_int_t)number);
}

static json_t *step_list(const struct cell *cell)
{
    json_t *steps = json_array();
    const char *step = cell->text;
    for (uint64_t i = 0; i < cell->number; i++, step = strchr(step, 0) + 1)
        json_array_append_new(steps, json_string(step));
    return steps;
}

json_t *json_cell(enum column_type type, const struct cell *cell)
{
    if (type == COLUMN_TEXT)
        return json_string(cell->text);
    if (type == COLUMN_STEPS)
        return step_list(cell);
    if (type == COLUMN_RATIO && cell_is_known(type, cell))
        return json_real((double)cell->number / RATIO_UNIT);
    if (type != COLUMN_FIELDS)
        return cell_is_known(type, cell) ? json_integer((json_int_t)cell->number) : json_null();
    json_t *fields = json_object();
    const char *name = cell->text;
    for (uint64_t i = 0; i < cell->number; i++) {
        const char *value = strchr(name, 0) + 1;
        json_object_set_new(fields, name, json_string(value));
        name = strchr(value, 0) + 1;
    }
    return fields;
}

json_t *json_findings(const struct findings *findings)
{
    json_t *list = json_array();
    for (size_t i = 0; i < arrlenu(findings->all); i++) {
        const struct finding *one = &findings->all[i];
        json_array_append_new(list, json_pack("{ss ss ss ss ss}", "rule", one->rule, "view",
                                              one->view, "method", one->method, "route", one->route,
                                              "text", one->text));
    }
    return list;
}
