/*
 * Parses lengths of time and points in time, as people and our own reports write them. These
 * functions print no errors.
 */
#ifndef CORSCOPE_CLI_COMMANDS_TIME_TEXT_H
#define CORSCOPE_CLI_COMMANDS_TIME_TEXT_H

#include "cli/input/moment.h"

/* Parses a number and moves `text` past it. It accepts no sign, exponent, `inf` or hexadecimal. */
bool take_decimal(const char **text, double *value);

/*
 * 30, 250ms, 1.5m, 1m30s, `2 h 30 min`, `5 minutes`, PT5M, 01:30, 00:00:30, a TimeSpan's
 * 1.02:00:00, or dotnet-trace's dd:hh:mm:ss.
 */
bool parse_time(const char *text, uint64_t *ns);

/*
 * Parses a point in time: a length of time since the start, a time of day, a date, or the name of a
 * file in a series.
 */
bool parse_moment(const char *text, struct moment *moment);

#endif
