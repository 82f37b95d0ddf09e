/* Parses and runs the debugger's commands, whose names follow gdb's. */
#ifndef CORSCOPE_CLI_DEBUGGER_COMMANDS_H
#define CORSCOPE_CLI_DEBUGGER_COMMANDS_H

enum command_end { COMMAND_DONE, COMMAND_DETACH, COMMAND_QUIT };

/* `line` has no trailing newline. */
enum command_end command_run(const char *line);

#endif
