/* A table of the latest reading of each counter, for people to read. */
#ifndef CORSCOPE_CLI_EXPORT_COUNTER_TABLE_H
#define CORSCOPE_CLI_EXPORT_COUNTER_TABLE_H

#include "cli/eventpipe/counter_readings.h"

/* All zeros is an empty table. */
struct counter_table {
    struct counter_row {
        char *key;
        struct counter_reading reading;
        uint64_t time;
    } * rows;
};

/* Takes ownership of the reading. */
void counter_table_put(struct counter_table *table, struct counter_reading reading, uint64_t time);

/*
 * Removes the counters that have had no reading since `time`, so that their last values do not stay
 * on screen.
 */
void counter_table_forget_before(struct counter_table *table, uint64_t time);

void counter_table_write(const struct counter_table *table, bool colour, struct buffer *out);
void counter_table_free(struct counter_table *table);

#endif
