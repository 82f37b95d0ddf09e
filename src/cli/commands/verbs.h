#ifndef CORSCOPE_CLI_COMMANDS_VERBS_H
#define CORSCOPE_CLI_COMMANDS_VERBS_H

#include "cli/commands/verb_spec.h"

/* In the manual's order. It ends with NULL. */
extern const struct verb_spec *const verbs[];

extern const struct verb_spec completion_spec, counters_spec, debug_spec, diff_spec, doctor_spec,
    env_spec, events_spec, heap_spec, manual_spec, memory_spec, ps_spec, push_spec, record_spec,
    report_spec, stack_spec, top_spec, watch_spec;

int verb_counters(int argc, char **argv);
int verb_debug(int argc, char **argv);
int verb_diff(int argc, char **argv);
int verb_doctor(int argc, char **argv);
int verb_env(int argc, char **argv);
int verb_events(int argc, char **argv);
int verb_heap(int argc, char **argv);
int verb_memory(int argc, char **argv);
int verb_ps(int argc, char **argv);
int verb_push(int argc, char **argv);
int verb_record(int argc, char **argv);
int verb_report(int argc, char **argv);
int verb_stack(int argc, char **argv);
int verb_top(int argc, char **argv);
int verb_watch(int argc, char **argv);

#endif
