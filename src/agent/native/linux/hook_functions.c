#include "agent/native/linux/hook_functions.h"

#include "agent/native/native_samples.h"
#include "shared/platform/os_process.h"

#include <dlfcn.h>
#include <stdarg.h>
#include <sys/mman.h>

/*
 * Each row is X(shape, symbol, the name that reports show). The shapes are below. A function gets
 * three arguments passed on, which covers the alignments, sizes and tags that some of them take.
 */
/* clang-format off */
#define EACH_C_FUNCTION(X) \
    X(SIZE_FIRST, malloc, "malloc") X(SIZE_FIRST, valloc, "valloc") \
    X(SIZE_FIRST, pvalloc, "pvalloc") \
    X(SIZE_SECOND, aligned_alloc, "aligned_alloc") X(SIZE_SECOND, memalign, "memalign") \
    X(FREES, free, "") X(FREES, free_sized, "") X(FREES, free_aligned_sized, "") \
    X(BY_HAND, calloc, "") X(BY_HAND, realloc, "") X(BY_HAND, posix_memalign, "") \
    X(BY_HAND, mmap, "") X(BY_HAND, mmap64, "") X(BY_HAND, mremap, "") X(BY_HAND, munmap, "")

#define NEW_AND_DELETE(X, new, delete, name) \
    X(SIZE_FIRST, new##m, name) X(SIZE_FIRST, new##mRKSt9nothrow_t, name) \
    X(SIZE_FIRST, new##mSt11align_val_t, name) \
    X(SIZE_FIRST, new##mSt11align_val_tRKSt9nothrow_t, name) \
    X(FREES, delete##Pv, "") X(FREES, delete##Pvm, "") X(FREES, delete##PvRKSt9nothrow_t, "") \
    X(FREES, delete##PvSt11align_val_t, "") X(FREES, delete##PvmSt11align_val_t, "") \
    X(FREES, delete##PvSt11align_val_tRKSt9nothrow_t, "")

#define EACH_FUNCTION(X) \
    EACH_C_FUNCTION(X) \
    NEW_AND_DELETE(X, _Znw, _Zdl, "operator new") NEW_AND_DELETE(X, _Zna, _Zda, "operator new[]")
/* clang-format on */

#define INDEX(shape, symbol, name) INDEX_##symbol,
enum { EACH_FUNCTION(INDEX) FUNCTION_COUNT };

static struct redirection redirections[FUNCTION_COUNT];

#define REAL(symbol, type) ((type)redirections[INDEX_##symbol].real)

typedef void *any_function(uintptr_t, uintptr_t, uintptr_t);
typedef void *map_function(void *, size_t, int, int, int, off_t);

#define ALLOCATES(symbol, name, size)                                                   \
    static void *hook_##symbol(uintptr_t a, uintptr_t b, uintptr_t c)                   \
    {                                                                                   \
        return native_allocated(REAL(symbol, any_function *)(a, b, c), size, u"" name); \
    }
#define SIZE_FIRST(symbol, name) ALLOCATES(symbol, name, a)
#define SIZE_SECOND(symbol, name) ALLOCATES(symbol, name, b)
#define FREES(symbol, name)                                               \
    static void hook_##symbol(uintptr_t a, uintptr_t b, uintptr_t c)      \
    {                                                                     \
        native_freeing(a);                                                \
        REAL(symbol, void (*)(uintptr_t, uintptr_t, uintptr_t))(a, b, c); \
    }
#define BY_HAND(symbol, name)

#define DEFINE(shape, symbol, name) shape(symbol, name)
EACH_FUNCTION(DEFINE)

/* If the product overflows, the real function fails and we ignore it. */
static void *hook_calloc(size_t count, size_t size)
{
    return native_allocated(REAL(calloc, void *(*)(size_t, size_t))(count, size), count * size,
                            u"calloc");
}

/* We drop the old block first, since another thread may get its address before we return. */
static void *hook_realloc(void *block, size_t size)
{
    native_freeing((uintptr_t)block);
    return native_allocated(REAL(realloc, void *(*)(void *, size_t))(block, size), size,
                            u"realloc");
}

static int hook_posix_memalign(void **block, size_t alignment, size_t size)
{
    int error = REAL(posix_memalign, int (*)(void **, size_t, size_t))(block, alignment, size);
    if (!error)
        native_allocated(*block, size, u"posix_memalign");
    return error;
}

/* A mapping that cannot be written only reserves addresses, as the GC's heap does. */
static void *note_mapping(void *start, size_t size, int protection, int flags)
{
    if (start != MAP_FAILED && (flags & MAP_FIXED))
        native_remapped((uintptr_t)start, size, 0, 0);
    if (start != MAP_FAILED && (flags & MAP_ANONYMOUS) && (protection & PROT_WRITE))
        native_mapped((uintptr_t)start, size);
    return start;
}

#define MAPS(symbol)                                                                         \
    static void *hook_##symbol(void *at, size_t size, int protection, int flags, int fd,     \
                               off_t offset)                                                 \
    {                                                                                        \
        void *start = REAL(symbol, map_function *)(at, size, protection, flags, fd, offset); \
        return note_mapping(start, size, protection, flags);                                 \
    }
MAPS(mmap)
MAPS(mmap64)

static void *hook_mremap(void *old, size_t old_size, size_t size, int flags, ...)
{
    va_list rest;
    va_start(rest, flags);
    void *wanted = va_arg(rest, void *);
    va_end(rest);
    void *start = REAL(mremap, void *(*)(void *, size_t, size_t, int, ...))(old, old_size, size,
                                                                            flags, wanted);
    if (start != MAP_FAILED)
        native_remapped((uintptr_t)old, old_size, (uintptr_t)start, size);
    return start;
}

static int hook_munmap(void *start, size_t size)
{
    native_remapped((uintptr_t)start, size, 0, 0);
    return REAL(munmap, int (*)(void *, size_t))(start, size);
}

/*
 * The C++ library's `new` calls malloc through a slot, so we see it there. We hook `new` itself
 * only if the allocator defines it, as jemalloc and tcmalloc do.
 */
void hook_functions_bind(void)
{
#define DESCRIBE(shape, symbol, name) {#symbol, (uintptr_t)hook_##symbol, 0},
    const struct redirection described[] = {EACH_FUNCTION(DESCRIBE)};
    uintptr_t allocator = os_process_library_of((uintptr_t)dlsym(RTLD_DEFAULT, "malloc"));
    for (size_t i = 0; i < FUNCTION_COUNT; i++) {
        uintptr_t real = (uintptr_t)dlsym(RTLD_DEFAULT, described[i].name);
        redirections[i] = described[i];
        redirections[i].real =
            i < INDEX__Znwm || os_process_library_of(real) == allocator ? real : 0;
    }
}

struct redirections hook_functions_change(bool to_hooks)
{
    return (struct redirections){redirections, FUNCTION_COUNT, to_hooks};
}

uintptr_t hook_functions_real_malloc(void)
{
    return redirections[INDEX_malloc].real;
}
