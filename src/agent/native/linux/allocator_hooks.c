#include "agent/native/allocator_hooks.h"

#include "agent/core/clr.h"
#include "agent/core/linux/loaded_library.h"
#include "agent/native/linux/hook_functions.h"
#include "agent/native/linux/import_slots.h"

#include <dlfcn.h>
#include <errno.h>
#include <gnu/libc-version.h>
#include <pthread.h>
#include <stdatomic.h>

/*
 * dl_iterate_phdr() holds a lock of the loader's while it calls us. That keeps the libraries
 * loaded, and keeps two threads, or two copies of the agent, from changing slots at once.
 */
static atomic_bool is_installed;
static _Atomic uint64_t loads_covered; /* the loader's count of the libraries that it has loaded */
static uintptr_t runtime_address;

static void *hook_dlsym(void *library, const char *name);

static bool is_runtime(const struct dl_phdr_info *library)
{
    return loaded_library_has(library, runtime_address, 1, PF_X);
}

/* An allocator such as jemalloc maps its own memory, which we would count a second time. */
static bool is_exempt(const struct dl_phdr_info *library)
{
    return loaded_library_has(library, (uintptr_t)is_exempt, 1, PF_X) ||
           (loaded_library_has(library, hook_functions_real_malloc(), 1, PF_X) &&
            !loaded_library_has(library, (uintptr_t)gnu_get_libc_version, 1, PF_X));
}

static void redirect(const struct dl_phdr_info *library, bool to_hooks)
{
    const struct redirection lookup = {"dlsym", (uintptr_t)hook_dlsym, (uintptr_t)dlsym};
    if (!is_exempt(library))
        import_slots_redirect(library, hook_functions_change(to_hooks));
    if (is_runtime(library))
        import_slots_redirect(library, (struct redirections){&lookup, 1, to_hooks});
}

static int count_loads(struct dl_phdr_info *library, size_t size, void *count)
{
    (void)size;
    *(uint64_t *)count = library->dlpi_adds;
    return 1;
}

static int hook_library(struct dl_phdr_info *library, size_t size, void *finished_loads)
{
    (void)size;
    if (!is_installed || library->dlpi_adds != *(uint64_t *)finished_loads)
        return 1;
    redirect(library, true);
    return 0;
}

/*
 * The loader lists a library before it has relocated it, and would crash if we protected one of its
 * pages meanwhile. dladdr() waits for the loads under way, and we start again if another has begun.
 */
void allocator_hooks_refresh(void)
{
    enum { ATTEMPTS = 8 };
    for (int attempt = 0; attempt < ATTEMPTS && is_installed; attempt++) {
        uint64_t loads = 0;
        dl_iterate_phdr(count_loads, &loads);
        if (loads == loads_covered)
            return;
        dladdr(&is_installed, &(Dl_info){0});
        if (dl_iterate_phdr(hook_library, &loads) == 0)
            loads_covered = loads;
    }
}

/*
 * The runtime calls this to bind a P/Invoke. So we get to a new library before its first call, and
 * to a P/Invoke of malloc itself. We leave dlopen() alone, since its result depends on its caller.
 */
static void *hook_dlsym(void *library, const char *name)
{
    int saved_errno = errno;
    allocator_hooks_refresh();
    errno = saved_errno;
    void *found = dlsym(library, name);
    uintptr_t hook =
        is_installed ? redirections_replace(hook_functions_change(true), (uintptr_t)found) : 0;
    return hook ? (void *)hook : found;
}

static int is_redirected_by_others(struct dl_phdr_info *library, size_t size, void *unused)
{
    (void)size, (void)unused;
    uintptr_t target = is_runtime(library) ? import_slots_read(library, "malloc") : 0;
    return target && target != hook_functions_real_malloc();
}

static void leave_forked_child_alone(void)
{
    is_installed = false;
}

static void prepare_once(void)
{
    runtime_address = (uintptr_t)clr->vtbl->QueryInterface;
    hook_functions_bind();
    pthread_atfork(NULL, NULL, leave_forked_child_alone);
}

const char *allocator_hooks_install(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, prepare_once);
    if (dl_iterate_phdr(is_redirected_by_others, NULL))
        return "--native-alloc is off: something else has redirected malloc in this process. If "
               "that is another recording, try again once it has ended.";
    loads_covered = 0;
    is_installed = true;
    allocator_hooks_refresh();
    return NULL;
}

/* A library that is still being loaded has no hook in it, so we write nothing there. */
static int unhook_library(struct dl_phdr_info *library, size_t size, void *unused)
{
    (void)size, (void)unused;
    redirect(library, false);
    return 0;
}

void allocator_hooks_remove(void)
{
    is_installed = false;
    dl_iterate_phdr(unhook_library, NULL);
}

struct redirections allocator_hooks_change(bool to_hooks)
{
    return hook_functions_change(to_hooks);
}
