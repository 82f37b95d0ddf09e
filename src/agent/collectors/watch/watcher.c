#include "agent/collectors/watch/watcher.h"

struct watcher watchers[MAX_CLIENTS];
