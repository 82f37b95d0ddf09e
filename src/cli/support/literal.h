/* Values as C# and JSON both write them. All of it is safe for a terminal. */
#ifndef CORSCOPE_CLI_SUPPORT_LITERAL_H
#define CORSCOPE_CLI_SUPPORT_LITERAL_H

#include "shared/base/buffer.h"

/* These three add no quotes, but escape the one that is named, or else `"`. */
void literal_add_character(uint32_t point, uint32_t quote, struct buffer *out);
void literal_add_escaped(struct span utf8, uint32_t quote, struct buffer *out);
void literal_add_units(struct span utf16, struct buffer *out);

void literal_add_quoted(struct span utf8, struct buffer *out);

void literal_add_unsigned(uint64_t number, struct buffer *out);

double real_of_bits(uint64_t bits, bool is_double);

/* With the fewest digits that read back as the same number. JSON gets NaN and the like quoted. */
void literal_add_real(double number, bool is_double, bool json, struct buffer *out);

enum time_form {
    TIME_ISO, /* in UTC and in quotes, to the microsecond */
    TIME_OF_DAY_MS,
    TIME_OF_DAY_US,
};

void literal_add_time(uint64_t unix_ns, enum time_form form, struct buffer *out);

#endif
