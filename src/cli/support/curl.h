/* We load libcurl only to push profiles or fetch symbols, so that all else works without it. */
#ifndef CORSCOPE_CLI_SUPPORT_CURL_H
#define CORSCOPE_CLI_SUPPORT_CURL_H

#include <curl/curl.h>
#include <stdbool.h>

#define CURL_FUNCTIONS(each)                                                                   \
    each(easy_init) each(easy_setopt) each(easy_perform) each(easy_getinfo) each(easy_cleanup) \
        each(easy_strerror) each(slist_append) each(slist_free_all)

#define CURL_MEMBER(name) __typeof__(curl_##name) *(name);
extern struct curl_functions {
    CURL_FUNCTIONS(CURL_MEMBER)
} curl;

#define NEEDS_CURL                                                                          \
    "needs libcurl, and there is no libcurl.so.4 here. Install it: libcurl4 on Debian and " \
    "Ubuntu, "                                                                              \
    "libcurl on Red Hat."

bool curl_load(void);

#endif
