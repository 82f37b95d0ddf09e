/*
 * Fetches a library's debug file by its build id, from debuginfod servers and from a server of
 * Microsoft's Simple Symbol Query Protocol. It keeps each file in the user's cache folder.
 */
#ifndef CORSCOPE_CLI_INPUT_SYMBOL_SERVERS_H
#define CORSCOPE_CLI_INPUT_SYMBOL_SERVERS_H

#include "cli/recording/elf_symbols.h"

#define MICROSOFT_SYMBOL_SERVER "https://msdl.microsoft.com/download/symbols"

struct symbol_servers {
    struct symbol_server {
        char *url;
        bool is_debuginfod;
        bool has_failed; /* we could not reach it, so we do not wait for it again */
    } * all;
    char *cache; /* a folder, or NULL if there is no place for one */
};

/* Lists those of DEBUGINFOD_URLS, and then `ssqp_url` unless that is empty. Contacts none yet. */
void symbol_servers_open(struct symbol_servers *servers, const char *ssqp_url);
void symbol_servers_close(struct symbol_servers *servers);

/* Returns false if no server has the file. It says so on standard error if one fails. */
bool symbol_servers_load(struct symbol_servers *servers, const char *library, struct span build_id,
                         struct elf_symbols *symbols);

#endif
