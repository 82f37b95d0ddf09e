/*
 * COR_PRF_MONITOR_GC, for the end of one blocking collection.
 *
 * The flag makes the runtime walk the heap for a profiler. SetEventMask gives it only to the main
 * profiler, and only for turning background GC off, because of what it would do in other
 * collections. So the bit is set where the runtime keeps it, while every thread is paused. Those
 * two words, this profiler's mask and the union of all, are found by experiment and not by their
 * place: they are the only ones in the runtime's data that follow what SetEventMask is given.
 */
#ifndef CORSCOPE_AGENT_COLLECTORS_MEMORY_GC_FLAG_H
#define CORSCOPE_AGENT_COLLECTORS_MEMORY_GC_FLAG_H

#include <stdbool.h>

/* On the agent's thread. False unless exactly two words passed the experiment. */
bool gc_flag_find(void);

/* Whether some profiler has it. Two cannot, as the runtime has one buffer for a walk's roots. */
bool gc_flag_is_taken(void);

/* For the collector's thread, once the flag has been found. Setting does nothing if it is taken. */
void gc_flag_set(void);
void gc_flag_clear(void);

#endif
