#include "machine.h"

#include <sys/syscall.h>

void machine_read_registers(const machine_context *context, uintptr_t registers[REGISTER_COUNT])
{
    static const uint8_t context_index[REGISTER_COUNT] = {
        REG_RAX, REG_RDX, REG_RCX, REG_RBX, REG_RSI, REG_RDI, REG_RBP, REG_RSP, REG_R8,
        REG_R9,  REG_R10, REG_R11, REG_R12, REG_R13, REG_R14, REG_R15, REG_RIP,
    };
    for (int i = 0; i < REGISTER_COUNT; i++)
        registers[i] = (uintptr_t)context->uc_mcontext.gregs[context_index[i]];
}

long machine_syscall(long number, uintptr_t a, uintptr_t b, uintptr_t c, uintptr_t d)
{
    register uintptr_t r10 __asm__("r10") = d;
    __asm__ volatile("syscall"
                     : "+a"(number)
                     : "D"(a), "S"(b), "d"(c), "r"(r10)
                     : "rcx", "r11", "memory");
    return number;
}

/* The child must not return, or it would change the frames that the parent goes on in. */
long machine_call_in_child(long number, uintptr_t a, uintptr_t b, void (*function)(void *),
                           void *argument)
{
    __asm__ volatile(
        "syscall\n"
        "test %%rax, %%rax\n"
        "jnz 1f\n"
        "sub $256, %%rsp\n"
        "and $-16, %%rsp\n"
        "mov %[argument], %%rdi\n"
        "call *%[function]\n"
        "mov %[exit], %%eax\n"
        "xor %%edi, %%edi\n"
        "syscall\n"
        "1:"
        : "+a"(number)
        : "D"(a), "S"(b), [function] "b"(function), [argument] "d"(argument), [exit] "i"(SYS_exit)
        : "rcx", "r11", "memory", "cc");
    return number;
}

__asm__(".pushsection .text\n"
        ".globl machine_call_on_stack\n"
        ".hidden machine_call_on_stack\n"
        ".type machine_call_on_stack, @function\n"
        "machine_call_on_stack:\n"
        "    .cfi_startproc\n"
        "    .cfi_signal_frame\n" /* the only kind whose caller may be on a lower stack */
        "    push %rbp\n"
        "    .cfi_def_cfa_offset 16\n"
        "    .cfi_offset %rbp, -16\n"
        "    mov %rsp, %rbp\n"
        "    .cfi_def_cfa_register %rbp\n"
        "    mov %rdx, %rsp\n"
        "    mov %rdi, %rax\n"
        "    mov %rsi, %rdi\n"
        "    call *%rax\n"
        "    leave\n"
        "    .cfi_def_cfa %rsp, 8\n"
        "    ret\n"
        "    .cfi_endproc\n"
        ".size machine_call_on_stack, . - machine_call_on_stack\n"
        ".popsection\n");

__asm__(".pushsection .text\n"
        ".globl machine_read_own_registers\n"
        ".hidden machine_read_own_registers\n"
        ".type machine_read_own_registers, @function\n"
        "machine_read_own_registers:\n"
        "    .cfi_startproc\n"
        "    mov %rbx, 3*8(%rdi)\n"
        "    mov %rbp, 6*8(%rdi)\n"
        "    lea 8(%rsp), %rax\n"
        "    mov %rax, 7*8(%rdi)\n"
        "    mov %r12, 12*8(%rdi)\n"
        "    mov %r13, 13*8(%rdi)\n"
        "    mov %r14, 14*8(%rdi)\n"
        "    mov %r15, 15*8(%rdi)\n"
        "    mov (%rsp), %rax\n"
        "    mov %rax, 16*8(%rdi)\n"
        "    ret\n"
        "    .cfi_endproc\n"
        ".size machine_read_own_registers, . - machine_read_own_registers\n"
        ".popsection\n");
