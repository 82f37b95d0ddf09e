#include "cli/support/curl.h"

#include <dlfcn.h>

struct curl_functions curl;

bool curl_load(void)
{
    void *library = dlopen("libcurl.so.4", RTLD_NOW);
    library = library ? library : dlopen("libcurl-gnutls.so.4", RTLD_NOW);
    bool has_all = library;
#define FIND(name) has_all = has_all && (curl.name = dlsym(library, "curl_" #name));
    CURL_FUNCTIONS(FIND)
    return has_all;
}
