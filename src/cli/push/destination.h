/* The server that profiles are sent to, and the credentials and labels for it. */
#ifndef CORSCOPE_CLI_PUSH_DESTINATION_H
#define CORSCOPE_CLI_PUSH_DESTINATION_H

struct label {
    char *name;
    char *value;
};

/* Whatever is not set is NULL. */
struct destination {
    char *url;            /* of the server, without the route */
    const char *service;  /* by default, the recorded program's name */
    struct label *labels; /* an stb_ds array */
    const char *tenant;
    const char *user;
    char *password;
    char *token;
    const char *ca_file;
    const char *proxy;
};

#endif
