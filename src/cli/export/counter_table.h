/* The latest reading of each counter, for people. */
#ifndef CORSCOPE_CLI_EXPORT_COUNTER_TABLE_H
#define CORSCOPE_CLI_EXPORT_COUNTER_TABLE_H

#include "cli/eventpipe/counter_readings.h"

/* All zeros is an empty one. */
struct counter_table {
    struct counter_row {
        char *key;
        struct counter_reading reading;
        uint64_t time;
    } * rows;
};

/* Takes ownership of the reading. */
void counter_table_put(struct counter_table *table, struct counter_reading reading, uint64_t time);

/* A counter that is no longer reported must not go on showing its last value. */
void counter_table_forget_before(struct counter_table *table, uint64_t time);

void counter_table_write(const struct counter_table *table, bool colour, struct buffer *out);
void counter_table_free(struct counter_table *table);

#endif
