/*
 * The options of `record` and `push` that say where profiles go. Each function prints an error for
 * bad input.
 */
#ifndef CORSCOPE_CLI_COMMANDS_PUSH_OPTIONS_H
#define CORSCOPE_CLI_COMMANDS_PUSH_OPTIONS_H

#include "cli/commands/options.h"
#include "cli/push/destination.h"

enum {
    OPTION_PUSH = 1200,
    OPTION_SERVICE,
    OPTION_LABEL,
    OPTION_TENANT,
    OPTION_USER,
    OPTION_PASSWORD_FILE,
    OPTION_TOKEN_FILE,
    OPTION_CA_FILE,
    OPTION_PROXY,
    OPTION_AFTER_PUSH
};

#define PASSWORD_VARIABLE "CORSCOPE_PUSH_PASSWORD"
#define TOKEN_VARIABLE "CORSCOPE_PUSH_TOKEN"

/* Each verb has its own name for OPTION_PUSH. */
#define PUSH_OPTIONS                                                                             \
    {OPTION_SERVICE, "service", "NAME",                                                          \
     .help = "the service's name there (the program's by default)"},                             \
        {OPTION_LABEL, "label", "NAME=VALUE",                                                    \
         .help = "a label; repeat it for more. `host` is set unless you do"},                    \
        {OPTION_TENANT, "tenant", "ID", .help = "the X-Scope-OrgID header"},                     \
        {OPTION_USER, "user", "NAME",                                                            \
         .help = "basic authentication, with the password in " PASSWORD_VARIABLE},               \
        {OPTION_PASSWORD_FILE, "password-file", "FILE", .help = "take that password from FILE"}, \
        {OPTION_TOKEN_FILE, "token-file", "FILE",                                                \
         .help = "a bearer token; or set " TOKEN_VARIABLE},                                      \
        {OPTION_CA_FILE, "ca-file", "FILE", .help = "trust the certificates in FILE"},           \
    {                                                                                            \
        OPTION_PROXY, "proxy", "URL", .help = "instead of https_proxy or http_proxy"             \
    }

/* All zeros means that nothing is pushed. */
struct push_choice {
    struct destination destination;
    bool has_details;
    const char **files; /* an stb_ds array of the files that the options name */
};

static inline bool option_is_of_push(int option)
{
    return option >= OPTION_PUSH && option < OPTION_AFTER_PUSH;
}

bool push_take_option(struct push_choice *choice, int option);

/*
 * Checks that the options fit together. It also removes the secrets from the environment, so that a
 * launched command does not inherit them.
 */
bool push_settle(struct push_choice *choice);

void push_choice_free(struct push_choice *choice);

#endif
