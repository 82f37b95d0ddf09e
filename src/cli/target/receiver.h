/* Records what agents send: those of a launched command and its descendants, or an attached one. */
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
    } * lost;            /* those that went without saying that they had sent everything */
    char *refusal;       /* why an agent would not record */
    bool exit_announced; /* by some agent */
    bool broken_off;     /* by some agent, without a word */
    bool unanswered;     /* some agent did not answer when asked to end */
    bool is_closing;
    uint64_t heard_at;  /* when an agent last sent something, or was asked to */
    uint64_t looked_at; /* when the agents' CPU time was last read */
    uint64_t worked_at; /* when they were last seen at work */
    uint64_t agents_cpu_ns;
    char last_note[400];
    struct recorded_snapshot snapshot_ending; /* only the figures of RECORD_HEAP_END */
};

/* `writer` may be NULL if there will be no agent. */
void receiver_init(struct receiver *receiver, struct writer *writer);

/* For agents that connect to us. Returns zero or a negative errno. */
int receiver_listen(struct receiver *receiver);

/* Takes a connected socket. Unless `trusted`, the token must come first. */
void receiver_add(struct receiver *receiver, int fd, bool trusted);

/* Waits once, and serves what is ready. Returns a bit for each of `others` that is readable. */
unsigned receiver_serve(struct receiver *receiver, const int *others, size_t other_count,
                        uint64_t deadline);

/*
 * Whether the agents have given no sign of life for `patience`. In an overloaded process an agent
 * can be silent for long, so the CPU time of its threads is such a sign too, for some minutes. Ask
 * once in each RECEIVER_LOOK_INTERVAL_NS, or more often.
 */
#define RECEIVER_LOOK_INTERVAL_NS (NS_PER_S / 2)
bool receiver_agents_are_stuck(struct receiver *receiver, uint64_t patience);

/* Whether nothing more can come. */
bool receiver_is_over(const struct receiver *receiver);

/*
 * Asks the remaining agents to send the rest and go quiet, waits for that, and closes.
 * Ctrl+C is the usual way to stop, but gives an agent no notice. If `interrupted`, processes that
 * have just gone therefore count as stopped by the user, not as crashed.
 */
void receiver_close(struct receiver *receiver, bool interrupted);

#endif
