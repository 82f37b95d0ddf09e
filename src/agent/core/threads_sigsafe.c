#include "agent/core/threads.h"

_Atomic ThreadID threads_managed_ids[MAX_THREADS];
