#include "cli/input/symbol_servers.h"

#include "cli/support/curl.h"
#include "cli/support/file.h"
#include "cli/support/memory.h"
#include "cli/support/message.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

#define BLANKS " \t\r\n"

enum { CONNECT_TIMEOUT_S = 10, USUAL_TIMEOUT_S = 90, MOST_REDIRECTS = 10, SSQP_ID_SIZE = 20 };

static void add_server(struct symbol_servers *servers, const char *url, size_t size,
                       bool is_debuginfod)
{
    while (size && url[size - 1] == '/')
        size--;
    struct symbol_server server = {xformat("%.*s", (int)size, url), is_debuginfod, false};
    arrput(servers->all, server);
}

/* A tag such as `ima:enforcing` says whether files from the servers after it must be signed. */
static void add_debuginfod_servers(struct symbol_servers *servers, const char *list)
{
    bool needs_signature = false;
    for (size_t size; list += strspn(list, BLANKS), (size = strcspn(list, BLANKS)); list += size) {
        struct span word = {(const uint8_t *)list, size};
        if (span_starts_with(word, "ima:"))
            needs_signature = span_is(word, "ima:enforcing");
        else if (needs_signature)
            say("not asking %.*s, because DEBUGINFOD_URLS has ima:enforcing before it, and "
                "corscope cannot check signatures. Write ima:ignore to use it.",
                (int)size, list);
        else
            add_server(servers, list, size, true);
    }
}

static char *make_cache(void)
{
    const char *base = getenv("XDG_CACHE_HOME");
    const char *home = getenv("HOME");
    char *folder = base && *base == '/'   ? xformat("%s/corscope/symbols/", base)
                   : home && *home == '/' ? xformat("%s/.cache/corscope/symbols/", home)
                                          : NULL;
    for (char *slash = folder; slash && (slash = strchr(slash + 1, '/'));) {
        *slash = 0;
        mkdir(folder, 0700);
        *slash = '/';
    }
    return folder;
}

void symbol_servers_open(struct symbol_servers *servers, const char *ssqp_url)
{
    *servers = (struct symbol_servers){.cache = make_cache()};
    const char *list = getenv("DEBUGINFOD_URLS");
    add_debuginfod_servers(servers, list ? list : "");
    if (*ssqp_url)
        add_server(servers, ssqp_url, strlen(ssqp_url), false);
}

void symbol_servers_close(struct symbol_servers *servers)
{
    for (size_t i = 0; i < arrlenu(servers->all); i++)
        free(servers->all[i].url);
    arrfree(servers->all);
    free(servers->cache);
}

/* In lower case, and followed by zeros up to `least` bytes. The caller frees it. */
static char *hex_of(struct span id, size_t least)
{
    struct buffer hex = {0};
    for (size_t i = 0; i < id.size || i < least; i++)
        buffer_add_format(&hex, "%02x", i < id.size ? id.data[i] : 0);
    return buffer_take(&hex);
}

static char *url_of(const struct symbol_server *server, struct span build_id)
{
    char *hex = hex_of(build_id, server->is_debuginfod ? 0 : SSQP_ID_SIZE);
    char *url = server->is_debuginfod
                    ? xformat("%s/buildid/%s/debuginfo", server->url, hex)
                    : xformat("%s/_.debug/elf-buildid-sym-%s/_.debug", server->url, hex);
    free(hex);
    return url;
}

static long setting(const char *variable, long usual)
{
    const char *text = getenv(variable);
    return text && *text ? strtol(text, NULL, 10) : usual;
}

/* Returns whether the server sent a whole file. */
static bool download(struct symbol_server *server, const char *library, struct span build_id,
                     FILE *file)
{
    /* As in debuginfod's own client, a server has so long to send each 100 KB. */
    long timeout = setting("DEBUGINFOD_TIMEOUT", USUAL_TIMEOUT_S);
    char error[CURL_ERROR_SIZE] = "";
    char *url = url_of(server, build_id);
    CURL *handle = curl.easy_init();
    must(handle);
    curl.easy_setopt(handle, CURLOPT_URL, url);
    curl.easy_setopt(handle, CURLOPT_USERAGENT, "corscope/" CORSCOPE_VERSION);
    curl.easy_setopt(handle, CURLOPT_FOLLOWLOCATION, 1L);
    curl.easy_setopt(handle, CURLOPT_MAXREDIRS, (long)MOST_REDIRECTS);
    curl.easy_setopt(handle, CURLOPT_ACCEPT_ENCODING, "");
    curl.easy_setopt(handle, CURLOPT_FAILONERROR, 1L);
    curl.easy_setopt(handle, CURLOPT_CONNECTTIMEOUT, (long)CONNECT_TIMEOUT_S);
    curl.easy_setopt(handle, CURLOPT_LOW_SPEED_TIME, timeout > 0 ? timeout : 0L);
    curl.easy_setopt(handle, CURLOPT_LOW_SPEED_LIMIT,
                     timeout > 0 ? (100L << 10) / timeout + 1 : 0L);
    curl.easy_setopt(handle, CURLOPT_MAXFILESIZE_LARGE,
                     (curl_off_t)setting("DEBUGINFOD_MAXSIZE", 0));
    curl.easy_setopt(handle, CURLOPT_ERRORBUFFER, error);
    curl.easy_setopt(handle, CURLOPT_WRITEDATA, file);
    CURLcode code = curl.easy_perform(handle);
    long status = 0;
    curl.easy_getinfo(handle, CURLINFO_RESPONSE_CODE, &status);
    curl.easy_cleanup(handle);
    free(url);
    if (code != CURLE_OK && status != 404 && code != CURLE_FILE_COULDNT_READ_FILE) {
        server->has_failed = !status;
        say("cannot fetch the symbols of %s from %s: %s. Check the address, and any proxy.",
            library, server->url, *error ? error : curl.easy_strerror(code));
    }
    return code == CURLE_OK && fflush(file) == 0;
}

static bool load_file(const char *path, struct span build_id, struct elf_symbols *symbols)
{
    struct span image;
    bool is_loaded =
        file_map(-1, path, &image) == 0 && elf_symbols_add_image(symbols, image, build_id);
    file_unmap(image);
    return is_loaded;
}

/* A file gets its name only once it is whole and of the right build. */
static bool fetch(struct symbol_server *server, const char *library, struct span build_id,
                  const char *path, struct elf_symbols *symbols)
{
    char *partial = xformat("%s.XXXXXX", path);
    int fd = mkstemp(partial);
    FILE *file = fd < 0 ? NULL : fdopen(fd, "w");
    if (!file) {
        say("cannot keep symbols in %s: %s. Set XDG_CACHE_HOME to a folder that you may write to.",
            path, strerror(errno));
        server->has_failed = true;
    }
    bool is_whole = file && download(server, library, build_id, file);
    bool is_loaded = is_whole && load_file(partial, build_id, symbols);
    if (is_whole && !is_loaded)
        say("%s sent something other than the debug file of this build of %s.", server->url,
            library);
    if (file && (fclose(file) != 0 || !is_loaded || rename(partial, path) != 0))
        unlink(partial);
    free(partial);
    return is_loaded;
}

static bool can_fetch(struct symbol_servers *servers)
{
    if (servers->all && !servers->cache)
        say("--symbols needs a folder for its cache. Set XDG_CACHE_HOME or HOME.");
    else if (servers->all && !curl_load())
        say("--symbols " NEEDS_CURL);
    else
        return true;
    symbol_servers_close(servers);
    *servers = (struct symbol_servers){0};
    return false;
}

bool symbol_servers_load(struct symbol_servers *servers, const char *library, struct span build_id,
                         struct elf_symbols *symbols)
{
    char *hex = hex_of(build_id, 0);
    char *path = xformat("%s%s.debug", servers->cache ? servers->cache : "", hex);
    bool is_loaded = servers->cache && load_file(path, build_id, symbols);
    for (size_t i = 0; !is_loaded && i < arrlenu(servers->all) && can_fetch(servers); i++)
        is_loaded = !servers->all[i].has_failed &&
                    fetch(&servers->all[i], library, build_id, path, symbols);
    free(path);
    free(hex);
    return is_loaded;
}
