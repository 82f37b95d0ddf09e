/* A third-party library that allocates in every way that there is. */
#include <malloc.h>
#include <pthread.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

void *operator_new(size_t size) __asm__("_Znwm");
void operator_delete(void *block, size_t size) __asm__("_ZdlPvm");

enum { PAGE = 4096 };

/* Many libraries keep their allocator in a variable, which the loader fills in. */
static void (*volatile release)(void *) = free;

static void *map(size_t size)
{
    return mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}

static void *duplicate(size_t size)
{
    static char text[1 << 16];
    memset(text, 'x', size - 1);
    text[size - 1] = 0;
    return strdup(text);
}

/* It maps twice as much, and gives the middle half back. */
static void *map_and_cut(size_t size)
{
    char *start = map(2 * size);
    munmap(start + size / 2, size);
    return start;
}

static void *allocate(const char *way, size_t size)
{
    void *block = NULL;
    if (strcmp(way, "posix_memalign") == 0)
        return posix_memalign(&block, 64, size) == 0 ? block : NULL;
    return strcmp(way, "calloc") == 0          ? calloc(size / 8, 8)
           : strcmp(way, "realloc") == 0       ? realloc(malloc(size / 2), size)
           : strcmp(way, "aligned_alloc") == 0 ? aligned_alloc(64, size)
           : strcmp(way, "strdup") == 0        ? duplicate(size)
           : strcmp(way, "new") == 0           ? operator_new(size)
           : strcmp(way, "mmap") == 0          ? map(size)
           : strcmp(way, "munmap") == 0        ? map_and_cut(size)
           : strcmp(way, "mremap") == 0        ? mremap(map(PAGE), PAGE, size, MREMAP_MAYMOVE)
                                               : malloc(size);
}

void *library_allocate(const char *way, size_t size)
{
    void *volatile block = allocate(way, size);
    return block;
}

void library_churn(size_t size)
{
    operator_delete(library_allocate("new", size), size);
    release(library_allocate("malloc", size));
    munmap(library_allocate("mmap", size), size);
}

/* What the library's own slots hold. */
uintptr_t library_slots(void)
{
    return (uintptr_t)malloc ^ (uintptr_t)release;
}

static void allocate_at_exit(void *block)
{
    free(block);
    free(library_allocate("malloc", 1 << 18));
}

static void *allocate_briefly(void *key)
{
    pthread_setspecific(*(pthread_key_t *)key, library_allocate("malloc", 1 << 18));
    return NULL;
}

/* Returns zero if a thread and a child process both allocated and ended well. */
int library_thread_and_fork(void)
{
    pthread_key_t key;
    pthread_t thread;
    pthread_key_create(&key, allocate_at_exit);
    if (pthread_create(&thread, NULL, allocate_briefly, &key) != 0)
        return -1;
    pid_t child = fork();
    if (child == 0) {
        library_churn(1 << 18);
        _exit(0);
    }
    int status = -1;
    waitpid(child, &status, 0);
    pthread_join(thread, NULL);
    pthread_key_delete(key);
    return status;
}

/* Returns what malloc itself says is in use, which takes its locks. */
size_t library_bytes_in_use(void)
{
    struct mallinfo2 info = mallinfo2();
    return info.uordblks + info.hblkhd;
}

/* Returns the picoseconds that a small malloc and its free take. */
uint64_t library_time_pairs(uint64_t count)
{
    struct timespec start;
    struct timespec end;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &start);
    for (uint64_t i = 0; i < count; i++) {
        void *volatile block = malloc(24);
        free(block);
    }
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &end);
    return (uint64_t)((end.tv_sec - start.tv_sec) * 1000000000 + end.tv_nsec - start.tv_nsec) *
           1000 / (count ? count : 1);
}
