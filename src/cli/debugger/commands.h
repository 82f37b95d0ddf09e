/* The debugger's words, which are gdb's. */
#ifndef CORSCOPE_CLI_DEBUGGER_COMMANDS_H
#define CORSCOPE_CLI_DEBUGGER_COMMANDS_H

enum command_end { COMMAND_DONE, COMMAND_DETACH, COMMAND_QUIT };

/* A line without its ending. */
enum command_end command_run(const char *line);

#endif
