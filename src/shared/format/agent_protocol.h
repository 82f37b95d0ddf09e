/*
 * How the CLI tells an agent what to collect and where to send it.
 *
 * At launch the settings are in the environment, and the agent connects to the CLI. It then listens
 * for further CLIs, on the abstract socket that agent_socket_name() gives. On attach the client
 * data is the address to listen on: that name, or a path that ends in it. Each CLI that connects
 * there sends its settings and a NUL. Either way, a CLI ends its recording by closing its side.
 */
#ifndef CORSCOPE_SHARED_FORMAT_AGENT_PROTOCOL_H
#define CORSCOPE_SHARED_FORMAT_AGENT_PROTOCOL_H

#include "shared/base/buffer.h"
#include "shared/platform/process_identity.h"

#include <corscope/com.h>
#include <inttypes.h>

/*
 * Comma-separated NAME=VALUE settings:
 *   socket  at launch: the CLI's abstract Unix socket
 *   token   at launch: proof that the sender descends from the CLI, since socket names are public
 *   pid, user, command   who the client is: see client_list.h
 *   every   the length of each part, in ms, if the stream is to be cut into parts
 *   parts   how many there may be; the last goes on until the end
 *   keep_count, keep_bytes, keep_ms   what an agent that writes its own files keeps of them
 *   no_probes   `requests` is to do without the main profiler slot
 *   brief   `requests` is for `top`, and is to leave out what costs much and is not shown there
 *   no_ids  CPU samples are to have their routes only, so that their label sets stay few
 *   kernel  CPU samples are to have the kernel's frames too
 * and the name of each collector to run, with its rate in Hz, its set of families, or else 1.
 * `calls` has its patterns instead, in hexadecimal, each ending in a NUL.
 */
#define AGENT_SETTINGS_VARIABLE "CORSCOPE_AGENT"

/* Of each of the agent's threads. The CLI tells by them whether a silent agent is at work. */
#define AGENT_THREAD_NAME "corscope"

/* Where an agent writes its own files, if its settings have no socket. */
#define AGENT_FOLDER_VARIABLE "CORSCOPE_FOLDER"

enum { MAX_SETTINGS_SIZE = 32768, MAX_WALL_HZ = 1000, MAX_CALL_PATTERNS = 64 };

enum { USUAL_REQUESTS_HZ = 100 };

/* A higher rate is taken as this one. */
enum { MAX_CPU_HZ = 10000 };

#define KERNEL_FRAMES_SETTING "kernel"

/* The settings of the collector `perf-event`, and their names in the same order. */
enum counted_event {
    EVENT_CYCLES = 1,
    EVENT_INSTRUCTIONS,
    EVENT_CACHE_MISSES,
    EVENT_BRANCH_MISSES,
    EVENT_PAGE_FAULTS,
    COUNTED_EVENTS_END
};
#define COUNTED_EVENT_NAMES "cycles instructions cache-misses branch-misses page-faults"

enum { MAX_CLIENTS = 8 };

/* The settings of `corscope stack` and `corscope memory`. */
#define THREAD_DUMP_SETTING "snapshot"
#define MEMORY_MAP_SETTING "memory-map"

/* The refusals that are due to other clients, whom the CLI then names. */
#define REFUSAL_FULL "it has 8 clients, which is as many as its agent serves at once"
#define REFUSAL_EXCLUSIVE "the runtime walks its heap for only one client at a time"

#define AGENT_FILE_NAME "libcorscope_agent.so"

/* The runtime asks for a profiler's role before it hands anything over, so each is a class. */
enum agent_role {
    ROLE_NOTIFIED,    /* leaves the main slot to an APM agent */
    ROLE_HEAP_WALKER, /* on attach, borrows the main slot for one session */
    ROLE_PROBER,      /* takes it for good, since rewriting methods forbids detaching */
    ROLE_COUNT,
};

#define AGENT_CLASS_FORMAT "{%08X-93D7-4E0B-B5A8-27C4E9D1F360}"

static inline GUID agent_class(enum agent_role role)
{
    return (GUID){
        0x6c1f0a52 + role, 0x93d7, 0x4e0b, {0xb5, 0xa8, 0x27, 0xc4, 0xe9, 0xd1, 0xf3, 0x60}};
}

/* The name has the agent's build id, so that no CLI ever talks to an agent of another build. */
static inline void agent_socket_name(struct buffer *name, const struct process_identity *process,
                                     struct span build_id, enum agent_role role)
{
    struct cursor id = cursor_over(build_id);
    buffer_add_format(name, "corscope-%d-%" PRIu64 "-%" PRIx64 "-%016" PRIx64 "-%d",
                      process->own_pid, process->start_ticks, process->pid_namespace,
                      cursor_u64(&id), role);
}

#endif
