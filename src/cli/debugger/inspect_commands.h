/* The commands that show the stopped process. Each takes the rest of its line. */
#ifndef CORSCOPE_CLI_DEBUGGER_INSPECT_COMMANDS_H
#define CORSCOPE_CLI_DEBUGGER_INSPECT_COMMANDS_H

#include "cli/debugger/cordebug.h"

void look_at_backtrace(const char *count);
void look_at_frame(const char *number);
void look_at_caller(const char *count);
void look_at_callee(const char *count);
void look_at_threads(const char *nothing);
void look_at_thread(const char *number);
void look_at_locals(const char *nothing);
void look_at_arguments(const char *nothing);
void look_at_expression(const char *expression);
void look_at_source(const char *text);

/* The selected frame and its line, after a heading such as "Breakpoint 1, ". */
void look_at_stop(const char *heading, bool with_thread);

/* Its type and message. Free it. */
char *exception_text(ICorDebugThread *thread);

/* The path of the selected frame's file, or NULL. Free it. */
char *current_file(void);

/* False after saying what is wrong. An empty text leaves the number as it is. */
bool take_number(const char *text, size_t *number);

#endif
