/*
 * Names an outgoing call without the values in it. Values may be private, and each new one would
 * make another name. Neither function allocates or waits.
 */
#ifndef CORSCOPE_SHARED_NAMING_CALL_NAMES_H
#define CORSCOPE_SHARED_NAMING_CALL_NAMES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { MAX_CALL_NAME_UNITS = 1000 };

/* UTF-16. A name that does not fit ends in three dots. */
struct call_name {
    uint32_t length;
    uint32_t host_end; /* for HTTP, the length of the method and the host */
    uint16_t units[MAX_CALL_NAME_UNITS];
};

struct utf16 {
    const uint16_t *units;
    size_t length;
};

/*
 * Writes `?` for each literal and each list of literals, drops comments, and makes the statement
 * one line. MySQL has strings in double quotes, where other databases have names.
 */
void call_name_of_sql(struct utf16 statement, bool is_mysql, struct call_name *out);

/* Gives `GET shop:5001/orders/{id}`: no scheme, user, query or fragment, and no ids in the path. */
void call_name_of_http(struct utf16 method, struct utf16 url, struct call_name *out);

#endif
