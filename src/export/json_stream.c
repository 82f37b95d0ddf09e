#include "export/json_stream.h"

#include "support/memory.h"

static void put(FILE *out, json_t *value, size_t bytes_left_off)
{
    char *text = json_dumps(value, JSON_COMPACT | JSON_ENCODE_ANY);
    must(text);
    text[strlen(text) - bytes_left_off] = 0;
    for (char *rest = text; rest;) {
        fputs(strsep(&rest, "<"), out);
        if (rest)
            fputs("\\u003c", out);
    }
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

json_t *json_notes(const struct view *view)
{
    json_t *notes = json_array();
    for (size_t i = 0; i < arrlenu(view->notes); i++)
        json_array_append_new(notes, json_string(view->notes[i]));
    return notes;
}

const char *json_frame_kind(enum frame_kind kind)
{
    static const char *const names[] = {
        [FRAME_MANAGED] = "managed", [FRAME_NATIVE] = "native", [FRAME_LIBRARY] = "native",
        [FRAME_STUB] = "stub",       [FRAME_MARKER] = "marker", [FRAME_THREAD] = "thread",
    };
    return names[kind];
}

json_t *json_frame(const struct frame_identity *frame)
{
    return json_pack("{ss ss ss ss* so*}", "name", frame->name, "kind",
                     json_frame_kind(frame->kind), "module", frame->module, "file", frame->file,
                     "line", frame->line ? json_integer(frame->line) : NULL);
}
