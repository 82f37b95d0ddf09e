/*
 * Records what agents send: the agents in a launched command and its descendants, or the one in an
 * attached process.
 */
#ifndef CORSCOPE_CLI_TARGET_RECEIVER_H
#define CORSCOPE_CLI_TARGET_RECEIVER_H

#include "cli/recording/annotator.h"
#include "cli/target/writer.h"
#include "shared/base/clock.h"

struct agent_connection;

struct receiver {
    int listener;
    char socket_name[48];
    char token[33];
    struct writer *writer;
    struct agent_connection *agents;
    struct symbol_cache *symbols;
    struct lost_agent {
        uint32_t stream;
        uint64_t time;
    } * lost;            /* agents that disconnected before their final record */
    char *refusal;       /* why an agent would not record */
    bool exit_announced; /* an agent said that its process is exiting */
    bool broken_off;     /* an agent disconnected before its final record */
    bool unanswered;     /* some agent did not answer when asked to end */
    bool is_closing;
    uint64_t last_message_at; /* when an agent last sent something, or was asked to */
    uint64_t checked_at;      /* when the agents' CPU time was last read */
    uint64_t last_active_at;  /* when their threads were last seen running */
    uint64_t agents_cpu_ns;
    char last_note[400];
    struct recorded_snapshot snapshot_ending; /* only the figures of RECORD_HEAP_END */
};

/* `writer` may be NULL if there will be no agent. */
void receiver_init(struct receiver *receiver, struct writer *writer);

/* Opens the socket to which launched agents connect. Returns zero or a negative errno. */
int receiver_listen(struct receiver *receiver);

/* Takes ownership of a connected socket. Unless `trusted`, the peer must send the token first. */
void receiver_add(struct receiver *receiver, int fd, bool trusted);

/* Waits once, and serves what is ready. Returns a bit for each of `others` that is readable. */
unsigned receiver_serve(struct receiver *receiver, const int *others, size_t other_count,
                        uint64_t deadline);

/*
 * Whether the agents have been inactive for `timeout_ns`. An agent in an overloaded process can
 * send nothing for a long time, so for up to three minutes we also count its threads' use of the
 * CPU as activity. Call it at least once in each RECEIVER_CHECK_INTERVAL_NS.
 */
#define RECEIVER_CHECK_INTERVAL_NS (NS_PER_S / 2)
bool receiver_agents_are_stuck(struct receiver *receiver, uint64_t timeout_ns);

/* Whether no agent is connected, and no more can connect. */
bool receiver_is_over(const struct receiver *receiver);

/*
 * Asks the remaining agents to send their last data and stop, waits for that, and closes. Ctrl+C is
 * the usual way to end a command, but it gives the agent no notice. So if `interrupted` is set, we
 * record processes that have just gone as stopped by the user, and not as crashed.
 */
void receiver_close(struct receiver *receiver, bool interrupted);

#endif
