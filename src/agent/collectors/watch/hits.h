/* Takes the calls that are to be shown to the CLI, at a limited rate, and counts the others. */
#ifndef CORSCOPE_AGENT_COLLECTORS_WATCH_HITS_H
#define CORSCOPE_AGENT_COLLECTORS_WATCH_HITS_H

#include "agent/collectors/watch/frame.h"

enum miss { MISSED_RATE, MISSED_WAITING, MISSED_UNREADABLE, MISS_KINDS };

/* None of these waits. */
bool hits_have_room(void);
void hits_send(const struct call *call, uint64_t duration);
void hits_miss(enum miss miss);

/* Most calls that are read at their start may never be shown, so that has a budget of its own. */
bool hits_may_read_early(void);
void hits_have_read_early(size_t size);

/* The rest is for the agent's thread. */
void hits_start(void);
void hits_flush(bool for_the_last_time);
void hits_stop(void);

#endif
