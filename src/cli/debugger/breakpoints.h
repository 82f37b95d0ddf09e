/* Breakpoints and catchpoints, which share their numbers. Each command says what it did. */
#ifndef CORSCOPE_CLI_DEBUGGER_BREAKPOINTS_H
#define CORSCOPE_CLI_DEBUGGER_BREAKPOINTS_H

#include "cli/debugger/assemblies.h"
#include "cli/debugger/notices.h"

/* LOCATION [if CONDITION] */
void breakpoints_add(const char *text, const char *current_file);

/* [TYPE] [if CONDITION] */
void breakpoints_add_catch(const char *text);

/* Numbers with spaces between, or none for all. */
void breakpoints_delete(const char *numbers);
void breakpoints_list(void);

/* The places in a module that may yet get its PDB are not told of until breakpoints_announce(). */
void breakpoints_on_load(const struct assembly *assembly);
void breakpoints_announce(void);

void breakpoints_on_unload(const struct assembly *assembly);
void breakpoints_on_unbound(const struct notice *notice);

/* For a breakpoint's notice or a throw's. The number of one that wants the stop, or zero. */
unsigned breakpoints_hit_by(const struct notice *notice);

/* Has throws reported just if they are needed. */
void breakpoints_ask_for_throws(void);

/* Silently. */
void breakpoints_clear(void);

#endif
