/* The debugger's commands from standard input: edited on a terminal, and otherwise a script. */
#ifndef CORSCOPE_CLI_COMMANDS_LINE_READER_H
#define CORSCOPE_CLI_COMMANDS_LINE_READER_H

#include "shared/base/buffer.h"

enum line_wait { LINE_INPUT, LINE_DISCARD, LINE_GIVE_UP };

/* `wait` returns once standard input is readable, or the line is to be dropped, or all reading. */
void line_reader_open(enum line_wait (*wait)(void));

/* Trimmed, and neither blank nor a comment. False at the end. */
bool line_reader_next(struct buffer *line);

void line_reader_close(void);

#endif
