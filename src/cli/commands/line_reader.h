/*
 * Reads the debugger's commands from standard input, with a line editor on a terminal and otherwise
 * as a script.
 */
#ifndef CORSCOPE_CLI_COMMANDS_LINE_READER_H
#define CORSCOPE_CLI_COMMANDS_LINE_READER_H

#include "shared/base/buffer.h"

enum line_wait { LINE_INPUT, LINE_DISCARD, LINE_GIVE_UP };

/*
 * The reader calls `wait` before each byte. It must return once standard input is readable, or to
 * discard the current line, or to end the reading.
 */
void line_reader_open(enum line_wait (*wait)(void));

/*
 * Reads the next line that is neither blank nor a comment, and trims it. Returns false at the end
 * of the input.
 */
bool line_reader_next(struct buffer *line);

void line_reader_close(void);

#endif
