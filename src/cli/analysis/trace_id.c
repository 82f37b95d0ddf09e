#include "cli/analysis/trace_id.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

#define BLANKS " \t\r\n"
#define HEADER_NAME "traceparent"

struct id_text trace_id_text(struct trace_ids ids)
{
    struct id_text id;
    snprintf(id.text, sizeof(id.text), "%016" PRIx64 "%016" PRIx64, ids.trace_high, ids.trace_low);
    return id;
}

struct id_text span_id_text(uint64_t span)
{
    struct id_text id;
    snprintf(id.text, sizeof(id.text), "%016" PRIx64, span);
    return id;
}

/* In a form, T is a digit of the trace id and x is any other hex digit. */
static bool read_form(const char *form, const char *text, struct trace_ids *ids)
{
    *ids = (struct trace_ids){0};
    for (; *form; form++, text++) {
        int letter = tolower((unsigned char)*text);
        if (*form == '-' ? letter != '-' : !isxdigit(letter))
            return false;
        if (*form != 'T')
            continue;
        ids->trace_high = ids->trace_high << 4 | ids->trace_low >> 60;
        ids->trace_low =
            ids->trace_low << 4 | (uint64_t)(isdigit(letter) ? letter - '0' : letter - 'a' + 10);
    }
    return !text[strspn(text, BLANKS)];
}

bool trace_id_parse(const char *text, struct trace_ids *ids)
{
    static const char *const forms[] = {
        "TTTTTTTTTTTTTTTTTTTTTTTTTTTTTTTT",
        "TTTTTTTT-TTTT-TTTT-TTTT-TTTTTTTTTTTT",
        "xx-TTTTTTTTTTTTTTTTTTTTTTTTTTTTTTTT-xxxxxxxxxxxxxxxx-xx",
    };
    text += strspn(text, BLANKS);
    if (strncasecmp(text, HEADER_NAME, strlen(HEADER_NAME)) == 0) {
        text += strlen(HEADER_NAME);
        text += strspn(text, ":=" BLANKS);
    }
    for (size_t i = 0; i < COUNT_OF(forms); i++) {
        if (read_form(forms[i], text, ids))
            return trace_ids_are_set(*ids);
    }
    return false;
}
