/*
 * Lets any thread read managed objects, even in a signal handler. The garbage collector moves and
 * frees objects only after it has suspended the runtime. We close the gate at that point, and make
 * the collector wait until the last reader has left. A reader must therefore never wait.
 */
#ifndef CORSCOPE_AGENT_CORE_HEAP_GATE_H
#define CORSCOPE_AGENT_CORE_HEAP_GATE_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

/*
 * The gate's phase is in the low bits of its state. The other bits count how often it has changed.
 */
enum heap_gate_phase { GATE_NOT_WATCHING, GATE_OPEN, GATE_CLOSED, GATE_PHASES = 4 };

struct heap_gate {
    _Atomic uint64_t state;
    atomic_uint readers;
};

extern struct heap_gate heap_gate;

static inline enum heap_gate_phase heap_gate_phase_of(uint64_t state)
{
    return (enum heap_gate_phase)(state % GATE_PHASES);
}

/*
 * Returns whether the caller is inside, and stores the gate's state either way. No object moves for
 * as long as the state stays the same. Signal-safe.
 */
static inline bool heap_gate_enter(uint64_t *state)
{
    heap_gate.readers++;
    *state = heap_gate.state;
    if (heap_gate_phase_of(*state) == GATE_OPEN)
        return true;
    heap_gate.readers--;
    return false;
}

static inline void heap_gate_leave(void)
{
    heap_gate.readers--;
}

/* The runtime's callbacks call these, once all threads have stopped and before they go on. */
void heap_gate_close(void);
void heap_gate_open(void);

/* Call it before turning those callbacks on, since a suspension may be under way already. */
void heap_gate_reset(void);

/* Call it once any suspension that began before the callbacks were on is known to have ended. */
void heap_gate_confirm(void);

#endif
