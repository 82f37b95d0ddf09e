/*
 * On entry the id is in r14 and the caller's stack pointer in r15; on leaving, in rdi and rsi. The
 * method's arguments or its result are live in the usual registers, so all of those are kept.
 */
#include "call_hooks.h"

#define FUNCTION(name, body)                                                                  \
    ".pushsection .text\n.globl " name "\n.hidden " name "\n.type " name ", @function\n" name \
    ":\n.cfi_startproc\n" body "ret\n.cfi_endproc\n.size " name ", . - " name "\n.popsection\n"

/* Compiled code does not promise an aligned stack here. */
#define KEEPING(registers, vectors, call)                               \
    "push %rbp\n.cfi_def_cfa_offset 16\n.cfi_offset %rbp, -16\n"        \
    "mov %rsp, %rbp\n.cfi_def_cfa_register %rbp\n"                      \
    "and $-16, %rsp\nsub $208, %rsp\n"                                  \
    ".set place, 128\n.irp r, " registers                               \
    "\nmov %\\r, place(%rsp)\n.set place, place + 8\n.endr\n"           \
    ".irp n, " vectors "\nmovaps %xmm\\n, 16 * \\n(%rsp)\n.endr\n" call \
    ".set place, 128\n.irp r, " registers                               \
    "\nmov place(%rsp), %\\r\n.set place, place + 8\n.endr\n"           \
    ".irp n, " vectors "\nmovaps 16 * \\n(%rsp), %xmm\\n\n.endr\n"      \
    "leave\n.cfi_def_cfa %rsp, 8\n"

#define REGISTERS "rax, rcx, rdx, rsi, rdi, r8, r9, r10, r11"
#define VECTORS "0, 1, 2, 3, 4, 5, 6, 7"

__asm__(
    FUNCTION("machine_enter_hook",
             KEEPING(REGISTERS, VECTORS,
                     "mov %rdi, %rdx\nmov %r14, %rdi\nmov %r15, %rsi\ncall call_hook_enter\n")));

__asm__(FUNCTION("machine_leave_hook", KEEPING(REGISTERS, VECTORS, "call call_hook_leave\n")));

__asm__(FUNCTION("machine_call_hooks", "push %r14\n.cfi_adjust_cfa_offset 8\n"
                                       "push %r15\n.cfi_adjust_cfa_offset 8\n"
                                       "mov %rdi, %r14\nmov %rsp, %r15\ncall machine_enter_hook\n"
                                       "mov %r15, %rsi\ncall machine_leave_hook\n"
                                       "pop %r15\n.cfi_adjust_cfa_offset -8\n"
                                       "pop %r14\n.cfi_adjust_cfa_offset -8\n"));
