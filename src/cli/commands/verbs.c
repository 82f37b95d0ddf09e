#include "cli/commands/verbs.h"

const struct verb_spec *const verbs[] = {
    &record_spec, &report_spec, &diff_spec,   &ps_spec,         &top_spec,      &stack_spec,
    &memory_spec, &heap_spec,   &watch_spec,  &events_spec,     &counters_spec, &debug_spec,
    &env_spec,    &push_spec,   &doctor_spec, &completion_spec, &manual_spec,   NULL};
