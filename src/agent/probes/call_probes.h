/* Traces a running process's chosen methods with probes in their IL. */
#ifndef CORSCOPE_AGENT_PROBES_CALL_PROBES_H
#define CORSCOPE_AGENT_PROBES_CALL_PROBES_H

#include "agent/probes/rejit.h"

extern const struct prober call_prober;

#endif
