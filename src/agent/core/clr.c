#include "agent/core/clr.h"

ICorProfilerInfo *clr;
int clr_version;
