/* Redirects the slots, such as those of the GOT, that the loader has filled with a function. */
#ifndef CORSCOPE_AGENT_NATIVE_LINUX_IMPORT_SLOTS_H
#define CORSCOPE_AGENT_NATIVE_LINUX_IMPORT_SLOTS_H

#include "agent/native/redirections.h"

#include <link.h>

/*
 * The caller must be inside dl_iterate_phdr(), which keeps the library loaded, and the loader must
 * have finished relocating it.
 */
void import_slots_redirect(const struct dl_phdr_info *library, struct redirections change);

/* Returns what the library's slot for this function holds, or zero if it is not bound yet. */
uintptr_t import_slots_read(const struct dl_phdr_info *library, const char *name);

#endif
