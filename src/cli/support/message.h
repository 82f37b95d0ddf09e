#ifndef CORSCOPE_CLI_SUPPORT_MESSAGE_H
#define CORSCOPE_CLI_SUPPORT_MESSAGE_H

enum status { STATUS_OK = 0, STATUS_REGRESSION = 1, STATUS_USAGE = 2, STATUS_FAILURE = 3 };

/* One line on standard error, with the program's name in front and control characters escaped. */
void say(const char *format, ...) __attribute__((format(printf, 1, 2)));

#endif
