/* Writes literals in the syntax that C# and JSON share. The output is safe for a terminal. */
#ifndef CORSCOPE_CLI_SUPPORT_LITERAL_H
#define CORSCOPE_CLI_SUPPORT_LITERAL_H

#include "shared/base/buffer.h"

/* These three add no quotes. They escape `quote`, or `"` if they have no such parameter. */
void literal_add_character(uint32_t point, uint32_t quote, struct buffer *out);
void literal_add_escaped(struct span utf8, uint32_t quote, struct buffer *out);
void literal_add_units(struct span utf16, struct buffer *out);

void literal_add_quoted(struct span utf8, struct buffer *out);

void literal_add_unsigned(uint64_t number, struct buffer *out);

double real_of_bits(uint64_t bits, bool is_double);

/* Uses the fewest digits that parse back to the number. In JSON, quotes NaN and infinities. */
void literal_add_real(double number, bool is_double, bool json, struct buffer *out);

enum time_form {
    TIME_ISO, /* in UTC and in quotes, to the microsecond */
    TIME_OF_DAY_MS,
    TIME_OF_DAY_US,
};

void literal_add_time(uint64_t unix_ns, enum time_form form, struct buffer *out);

#endif
