/*
 * forbid_calls (kill | trap | fail) NUMBER,... COMMAND: runs a command under a seccomp filter that
 * treats those system calls so.
 */
#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

enum { MAX_RULES = 128 };

int main(int argc, char **argv)
{
    if (argc < 4)
        return 2;
    unsigned action = strcmp(argv[1], "kill") == 0   ? SECCOMP_RET_KILL_PROCESS
                      : strcmp(argv[1], "trap") == 0 ? SECCOMP_RET_TRAP
                                                     : SECCOMP_RET_ERRNO | EPERM;
    struct sock_filter rules[MAX_RULES] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr))};
    unsigned short count = 1;
    for (char *at = argv[2]; *at && count + 3 <= MAX_RULES; at += *at != 0) {
        unsigned number = (unsigned)strtoul(at, &at, 10);
        rules[count++] = (struct sock_filter)BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, number, 0, 1);
        rules[count++] = (struct sock_filter)BPF_STMT(BPF_RET | BPF_K, action);
    }
    rules[count++] = (struct sock_filter)BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW);
    if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
        prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){count, rules}) == 0)
        execvp(argv[3], argv + 3);
    perror("forbid_calls");
    return 127;
}
