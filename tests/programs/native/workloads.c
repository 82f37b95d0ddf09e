/* The native half of the workloads, built without frame pointers. */
#include <dlfcn.h>
#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define KEPT __attribute__((noinline, used))

static volatile uint64_t sink;
static volatile sig_atomic_t signals_handled;

int64_t thread_cpu_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return now.tv_sec * 1000000000 + now.tv_nsec;
}

KEPT static void native_inner(void)
{
    for (int i = 0; i < 200000; i++)
        sink = sink * 31 + 1;
}

KEPT void native_spin(int64_t ms)
{
    for (int64_t end = thread_cpu_ns() + ms * 1000000; thread_cpu_ns() < end;)
        native_inner();
}

/* Under the name that C++ gives to shop::Engine::run(long). */
void mangled_spin(int64_t ms) __asm__("_ZN4shop6Engine3runEl");

KEPT void mangled_spin(int64_t ms)
{
    native_spin(ms);
    sink++;
}

KEPT void native_call_back(void (*callback)(void))
{
    callback();
    sink++;
}

struct thread_work {
    int64_t ms;
    int block_signals;
};

KEPT static void *native_thread_main(void *argument)
{
    const struct thread_work *work = argument;
    sigset_t all;
    sigfillset(&all);
    if (work->block_signals)
        pthread_sigmask(SIG_BLOCK, &all, NULL);
    pthread_setname_np(pthread_self(), "pure-native");
    native_spin(work->ms);
    return NULL;
}

void native_thread(int64_t ms, int block_signals)
{
    pthread_t thread;
    struct thread_work work = {ms, block_signals};
    if (pthread_create(&thread, NULL, native_thread_main, &work) != 0)
        abort();
    pthread_join(thread, NULL);
}

void churn_malloc(void)
{
    void *volatile blocks[64];
    for (size_t i = 0; i < 64; i++)
        blocks[i] = malloc(16 + i * 4000);
    for (size_t i = 0; i < 64; i++)
        free(blocks[i]);
}

void churn_library(const char *path)
{
    void *library = dlopen(path, RTLD_NOW);
    void (*work)(void) = library ? (void (*)(void))dlsym(library, "transient_work") : NULL;
    if (!work)
        abort();
    work();
    dlclose(library);
}

/* Forks a child that works for a while, then either exits or execs. Returns its wait status. */
int fork_and_wait(const char *program)
{
    pid_t child = fork();
    if (child == 0) {
        native_spin(5);
        if (program)
            execl(program, program, (char *)NULL);
        _exit(program ? 127 : 0);
    }
    int status = -1;
    waitpid(child, &status, 0);
    return status;
}

/* Alternates work with waits that are never restarted. Returns how many were interrupted. */
int count_interrupted_waits(int rounds)
{
    int interrupted = 0;
    for (int i = 0; i < rounds; i++) {
        native_inner();
        interrupted += poll(NULL, 0, 1) < 0 && errno == EINTR;
    }
    return interrupted;
}

static void count_signal(int number)
{
    (void)number;
    signals_handled++;
}

void take_signal(int number)
{
    signal(number, count_signal);
}

int signals_taken(void)
{
    return signals_handled;
}

int still_has_signal(int number)
{
    struct sigaction action;
    return sigaction(number, NULL, &action) == 0 && action.sa_handler == count_signal;
}

/* Puts a socket of our own in place of the first one that is connected to corscope. */
int steal_socket(void)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, ends) != 0)
        abort();
    for (int fd = 3; fd < 256; fd++) {
        struct ucred peer;
        socklen_t size = sizeof(peer);
        if (getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 && peer.pid == getppid())
            return dup2(ends[0], fd) == fd ? ends[1] : -1;
    }
    return -1;
}

/* Milliseconds since `start`, or -1 if the call that just ended was interrupted. */
static int waited_since(struct timespec start, long result)
{
    struct timespec now;
    int interrupted = result < 0 && errno == EINTR;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return interrupted ? -1
                       : (int)((now.tv_sec - start.tv_sec) * 1000 +
                               (now.tv_nsec - start.tv_nsec) / 1000000);
}

int wait_in_poll(int ms)
{
    struct timespec start;
    clock_gettime(CLOCK_MONOTONIC, &start);
    return waited_since(start, poll(NULL, 0, ms));
}

int wait_in_recv(int ms)
{
    int ends[2];
    char byte;
    struct timespec start;
    const struct timeval timeout = {ms / 1000, ms % 1000 * 1000L};
    if (socketpair(AF_UNIX, SOCK_STREAM, 0, ends) != 0 ||
        setsockopt(ends[0], SOL_SOCKET, SO_RCVTIMEO, &timeout, sizeof(timeout)) != 0)
        abort();
    clock_gettime(CLOCK_MONOTONIC, &start);
    return waited_since(start, recv(ends[0], &byte, 1, 0));
}
