/* The user's breakpoints and catchpoints, numbered together. Each command prints its result. */
#ifndef CORSCOPE_CLI_DEBUGGER_BREAKPOINTS_H
#define CORSCOPE_CLI_DEBUGGER_BREAKPOINTS_H

#include "cli/debugger/assemblies.h"
#include "cli/debugger/debug_events.h"

/* `text` is LOCATION [if CONDITION]. */
void breakpoints_add(const char *text, const char *current_file);

/* `text` is [TYPE] [if CONDITION]. */
void breakpoints_add_catch(const char *text);

/* `numbers` is a list separated by spaces. An empty one deletes all. */
void breakpoints_delete(const char *numbers);
void breakpoints_list(void);

/*
 * Sets the breakpoints that belong in a new module. If the module may still get its PDB, the user
 * hears of them only at breakpoints_announce().
 */
void breakpoints_on_load(const struct assembly *assembly);
void breakpoints_announce(void);

void breakpoints_on_unload(const struct assembly *assembly);
void breakpoints_on_unbound(const struct debug_event *event);

/*
 * For a breakpoint or throw event. Returns the number of the first breakpoint that should stop the
 * process, or zero.
 */
unsigned breakpoints_hit_by(const struct debug_event *event);

/* Turns the runtime's throw events on if we need them, and off otherwise. */
void breakpoints_ask_for_throws(void);

/* Deletes all breakpoints, and prints nothing. */
void breakpoints_clear(void);

#endif
