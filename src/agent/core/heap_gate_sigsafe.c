#include "agent/core/heap_gate.h"

struct heap_gate heap_gate;
