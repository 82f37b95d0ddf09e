/*
 * Finds the methods that await a frame's work, on the heap of the stopped process. It follows the
 * same links as src/agent/async/chain.h, so that a backtrace agrees with a recording.
 */
#ifndef CORSCOPE_CLI_DEBUGGER_AWAIT_CHAIN_H
#define CORSCOPE_CLI_DEBUGGER_AWAIT_CHAIN_H

#include "cli/debugger/frames.h"

struct await_chain {
    struct frame *callers; /* an stb_ds array, innermost first */
    bool is_whole;         /* it has reached the method that serves requests */
};

/*
 * Takes a thread's own frames. Returns false, and adds nothing, if the frames beyond `index` are
 * its real callers. Otherwise they belong to the thread pool or to whoever completed a task.
 */
bool await_chain_follow(struct await_chain *chain, const struct frame *frames, size_t index);

void await_chain_follow_box(struct await_chain *chain, uint64_t box);

#endif
