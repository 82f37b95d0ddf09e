#ifndef CORSCOPE_CLI_COMMANDS_TERMINAL_H
#define CORSCOPE_CLI_COMMANDS_TERMINAL_H

#include <stdbool.h>
#include <stdio.h>

/* Whether the stream is a terminal that understands escape sequences. */
bool terminal_is_capable(FILE *stream);
bool terminal_wants_colour(FILE *stream);

/* Switches standard output to the alternate screen, and standard input to single keys. */
void terminal_take_over(void);

/* Undoes terminal_take_over(). It also runs at exit, and may be called twice. */
void terminal_restore(void);

unsigned terminal_rows(void);

/* Replaces the screen with as much of the text as fits. */
void terminal_show(const char *text);

#endif
