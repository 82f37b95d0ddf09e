#ifndef CORSCOPE_AGENT_COLLECTORS_WATCH_SITE_IL_H
#define CORSCOPE_AGENT_COLLECTORS_WATCH_SITE_IL_H

#include "agent/collectors/watch/site.h"

/* Plans the IL that fills a frame (frame.h) and calls the probes (probes.h). */
void site_plan(const struct site *site, struct rewriter *rewriter);

#endif
