/* The commands that show the stopped process. Each takes the rest of the command's line. */
#ifndef CORSCOPE_CLI_DEBUGGER_INSPECT_COMMANDS_H
#define CORSCOPE_CLI_DEBUGGER_INSPECT_COMMANDS_H

#include "cli/debugger/cordebug.h"

void inspect_backtrace(const char *words);
void inspect_frame(const char *number);
void inspect_caller(const char *count);
void inspect_callee(const char *count);
void inspect_threads(const char *nothing);
void inspect_thread(const char *number);
void inspect_locals(const char *nothing);
void inspect_arguments(const char *nothing);
void inspect_expression(const char *expression);
void inspect_source(const char *text);

/* Prints the selected frame and its source line, after a heading such as "Breakpoint 1, ". */
void inspect_stop(const char *heading, bool with_thread);

/* Returns the type and message of the thread's current exception. The caller frees it. */
char *exception_text(ICorDebugThread *thread);

/* Returns the path of the current source file, or NULL. The caller frees it. */
char *current_file(void);

/* Prints an error and returns false if the text is no number. Empty text keeps *number. */
bool take_number(const char *text, size_t *number);

#endif
