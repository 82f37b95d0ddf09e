#include "agent/core/heap_gate.h"

#include "shared/platform/os_thread.h"

static uint64_t next_state(uint64_t state, enum heap_gate_phase phase)
{
    return (state / GATE_PHASES + 1) * GATE_PHASES + phase;
}

static void change_to(enum heap_gate_phase phase)
{
    uint64_t state = heap_gate.state;
    while (!atomic_compare_exchange_weak(&heap_gate.state, &state, next_state(state, phase)))
        continue;
}

void heap_gate_close(void)
{
    /* A read takes microseconds. If it lasts longer, its thread needs our processor. */
    enum { SPINS = 100, PAUSE_US = 20 };
    change_to(GATE_CLOSED);
    for (unsigned attempt = 0; heap_gate.readers; attempt++) {
        if (attempt < SPINS)
            os_thread_yield();
        else
            os_thread_sleep_us(PAUSE_US);
    }
}

void heap_gate_open(void)
{
    change_to(GATE_OPEN);
}

void heap_gate_reset(void)
{
    change_to(GATE_NOT_WATCHING);
}

void heap_gate_confirm(void)
{
    uint64_t state = heap_gate.state;
    if (heap_gate_phase_of(state) == GATE_NOT_WATCHING)
        atomic_compare_exchange_strong(&heap_gate.state, &state, next_state(state, GATE_OPEN));
}
