/* Formats decimals, dates, times and GUIDs from their raw fields, with no locale or time zone. */
#ifndef CORSCOPE_SHARED_VALUES_SPELLED_H
#define CORSCOPE_SHARED_VALUES_SPELLED_H

#include <stdint.h>

struct spelled {
    char text[48];
};

struct spelled spell_decimal(uint32_t flags, uint32_t high, uint64_t low);
long double decimal_value(uint32_t flags, uint32_t high, uint64_t low);

/* In ISO 8601. A DateTime in UTC ends in Z. */
struct spelled spell_date_time(uint64_t data);
struct spelled spell_date_time_offset(uint64_t utc_ticks, int minutes);
struct spelled spell_date(uint32_t day);

/* As TimeSpan.ToString() would. */
struct spelled spell_time_span(int64_t ticks);
struct spelled spell_guid(const uint8_t bytes[16]);

#endif
