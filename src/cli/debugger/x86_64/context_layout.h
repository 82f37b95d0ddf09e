/* Where the runtime's CONTEXT for x86-64 has each register, as an index into its 64-bit words. */
#ifndef CORSCOPE_CLI_DEBUGGER_X86_64_CONTEXT_LAYOUT_H
#define CORSCOPE_CLI_DEBUGGER_X86_64_CONTEXT_LAYOUT_H

enum {
    EFLAGS_WORD = 0x40 / 8,    /* in its upper half */
    REGISTERS_WORD = 0x78 / 8, /* the first of 16, in the order of the instruction encoding */
    RIP_WORD = 0xf8 / 8,
};

enum { RSP = 4, RBP = 5, RSI = 6, RDI = 7 };

#endif
