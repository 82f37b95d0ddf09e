/* The CLI's exit statuses, and its messages on standard error. */
#ifndef CORSCOPE_CLI_SUPPORT_MESSAGE_H
#define CORSCOPE_CLI_SUPPORT_MESSAGE_H

enum status { STATUS_OK = 0, STATUS_REGRESSION = 1, STATUS_USAGE = 2, STATUS_FAILURE = 3 };

/* Prints one line on standard error, after the program's name, with control characters escaped. */
void say(const char *format, ...) __attribute__((format(printf, 1, 2)));

#endif
