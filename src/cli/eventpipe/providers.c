#include "cli/eventpipe/providers.h"

#include "cli/eventpipe/metadata.h"
#include "cli/support/memory.h"
#include "shared/format/runtime_facts.h"

#include <ctype.h>
#include <errno.h>
#include <strings.h>

/* The default is not all keywords, since one of them forces a full GC. */
#define USUAL_RUNTIME_KEYWORDS                                                            \
    (KEYWORD_GC | KEYWORD_LOADER | KEYWORD_JIT | KEYWORD_CONTENTION | KEYWORD_EXCEPTION | \
     KEYWORD_THREADING)

/* Indexed by bit. The names are those of dotnet-trace. */
static const char *const runtime_keywords[] = {
    "gc",
    "gchandle",
    "assemblyloader",
    "loader",
    "jit",
    "ngen",
    "startenumeration",
    "endenumeration",
    [10] = "security",
    "appdomainresourcemanagement",
    "jittracing",
    "interop",
    "contention",
    "exception",
    "threading",
    "jittedmethodiltonativemap",
    "overrideandsuppressngenevents",
    "type",
    "gcheapdump",
    "gcsampledobjectallocationhigh",
    "gcheapsurvivalandmovement",
    "gcheapcollect",
    "gcheapandtypenames",
    "gcsampledobjectallocationlow",
    [29] = "perftrack",
    "stack",
    "threadtransfer",
    "debugger",
    "monitoring",
    "codesymbols",
    "eventsource",
    "compilation",
    "compilationdiagnostic",
    "methoddiagnostic",
    "typediagnostic",
    "jitinstrumentationdata",
    "profiler",
    "waithandle",
    "allocationsampling",
};

static char *trimmed(char *text)
{
    text += strspn(text, " \t\r\n");
    for (char *end = strchr(text, 0); end > text && isspace((unsigned char)end[-1]);)
        *--end = 0;
    return text;
}

static bool take_keyword(const char *word, bool of_runtime, uint64_t *keywords)
{
    word = strcasecmp(word, "fusion") == 0 ? "assemblyloader" : word;
    for (size_t bit = 0; of_runtime && bit < COUNT_OF(runtime_keywords); bit++) {
        if (runtime_keywords[bit] && strcasecmp(word, runtime_keywords[bit]) == 0) {
            *keywords |= UINT64_C(1) << bit;
            return true;
        }
    }
    if (strcmp(word, "*") == 0 || strcmp(word, "-1") == 0) {
        *keywords = UINT64_MAX;
        return true;
    }
    char *end;
    errno = 0;
    *keywords |= strtoull(word, &end, 16);
    return isxdigit((unsigned char)*word) && !*end && !errno;
}

static char *take_keywords(char *text, const char *provider, uint64_t *keywords)
{
    bool of_runtime = provider_kind_of(provider) == PROVIDER_RUNTIME;
    *keywords = *text ? 0 : of_runtime ? USUAL_RUNTIME_KEYWORDS : UINT64_MAX;
    for (char *rest = *text ? text : NULL; rest;) {
        const char *word = trimmed(strsep(&rest, "+|"));
        if (take_keyword(word, of_runtime, keywords))
            continue;
        struct buffer fault = {0};
        buffer_add_format(&fault, "`%s` is no keyword of %s. Give a hexadecimal mask such as 0x14",
                          word, provider);
        buffer_add_text(&fault, of_runtime ? ", or names with + between them:"
                                           : ": only the runtime's keywords have known names");
        for (size_t bit = 0; of_runtime && bit < COUNT_OF(runtime_keywords); bit++) {
            if (runtime_keywords[bit])
                buffer_add_format(&fault, " %s", runtime_keywords[bit]);
        }
        return buffer_take(&fault);
    }
    return NULL;
}

static char *take_level(const char *text, uint32_t *level)
{
    static const char *const names[] = {"logalways", "critical",      "error",
                                        "warning",   "informational", "verbose"};
    for (uint32_t i = 0; i < COUNT_OF(names); i++) {
        if (strcasecmp(text, names[i]) == 0) {
            *level = i;
            return NULL;
        }
    }
    if (text[strspn(text, "0123456789")])
        return xformat("`%s` is no level. Give 1 to 5, or critical, error, warning, informational "
                       "or verbose",
                       text);
    /* The runtime also treats level zero as all levels. */
    unsigned long number = strtoul(text, NULL, 10);
    *level = !*text ? *level : number && number < LEVEL_VERBOSE ? (uint32_t)number : LEVEL_VERBOSE;
    return NULL;
}

/* DiagnosticSource needs line breaks in its argument, which the user writes as escapes. */
static void unescape(char *text)
{
    static const char escapes[] = "nrt\\\"";
    char *out = text;
    for (; *text; text++) {
        const char *escape = *text == '\\' && text[1] ? strchr(escapes, text[1]) : NULL;
        *out++ = *(escape ? &"\n\r\t\\\""[escape - escapes] : text);
        text += escape != NULL;
    }
    *out = 0;
}

static const char *proper_name(const char *name)
{
    if (strcasecmp(name, "clr") == 0 || strcasecmp(name, RUNTIME_PROVIDER) == 0)
        return RUNTIME_PROVIDER;
    return strcasecmp(name, SAMPLER_PROVIDER) == 0 ? SAMPLER_PROVIDER : name;
}

static bool is_guid(const char *name)
{
    return strlen(name) >= 36 && !name[strspn(name, "0123456789abcdefABCDEF-{}")];
}

static struct provider *find(const struct provider *list, const char *name)
{
    for (size_t i = 0; i < arrlenu(list); i++) {
        if (strcmp(list[i].name, name) == 0)
            return (struct provider *)&list[i];
    }
    return NULL;
}

static char *take_provider(char *text, struct provider **list)
{
    char *parts[3];
    char *end = strchr(text, 0);
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        parts[i] = text ? trimmed(strsep(&text, ":")) : end;
    char *arguments = text ? trimmed(text) : end;
    const char *name = proper_name(parts[0]);
    const struct provider *earlier = find(*list, name);
    if (!*name)
        return xstrdup("a provider has no name. Write NAME[:KEYWORDS[:LEVEL[:KEY=VALUE;...]]], "
                       "with commas between providers");
    /* The runtime reads `*` as every keyword of every provider, and some of those can crash it. */
    if (strcmp(name, "*") == 0)
        return xstrdup("`*` is no provider, since tracing all of them can crash the process. Give "
                       "their names");
    if (is_guid(name))
        return xformat("%s is a GUID, and the runtime knows providers by name. Give the name",
                       name);
    if (*arguments && !strchr(arguments, '='))
        return xformat("the arguments of %s, `%s`, are not KEY=VALUE;...", name, arguments);
    if (*arguments && earlier && *earlier->arguments)
        return xformat("%s has arguments twice. Give them once, with ; between them", name);
    uint64_t keywords;
    uint32_t level =
        provider_kind_of(name) == PROVIDER_RUNTIME ? LEVEL_INFORMATIONAL : LEVEL_VERBOSE;
    char *fault = take_keywords(parts[1], name, &keywords);
    fault = fault ? fault : take_level(parts[2], &level);
    unescape(arguments);
    if (!fault)
        providers_add(list, name, keywords, level ? level : LEVEL_VERBOSE, arguments);
    return fault;
}

char *providers_parse(const char *spec, struct provider **list)
{
    char *copy = xstrdup(spec);
    char *fault = NULL;
    bool quoted = false;
    for (char *start = copy, *at = copy; start && !fault; at++) {
        quoted ^= *at == '"';
        if (*at && (*at != ',' || quoted))
            continue;
        char *next = *at ? at + 1 : NULL;
        *at = 0;
        fault =
            quoted ? xformat("a quote is not closed in `%s`", start) : take_provider(start, list);
        start = next;
    }
    free(copy);
    return fault;
}

void providers_add(struct provider **list, const char *name, uint64_t keywords, uint32_t level,
                   const char *arguments)
{
    struct provider *provider = find(*list, name);
    if (!provider) {
        arrput(*list, ((struct provider){xstrdup(name), keywords, level, xstrdup(arguments)}));
        return;
    }
    provider->keywords |= keywords;
    provider->level = level > provider->level ? level : provider->level;
    if (!*provider->arguments) {
        free(provider->arguments);
        provider->arguments = xstrdup(arguments);
    }
}

struct provider *providers_copy(const struct provider *list)
{
    struct provider *copy = NULL;
    for (size_t i = 0; i < arrlenu(list); i++)
        providers_add(&copy, list[i].name, list[i].keywords, list[i].level, list[i].arguments);
    return copy;
}

void providers_add_activity_ids(struct provider **list)
{
    enum { FLOW_ACTIVITY_IDS = 0x80 };
    bool has_event_source = false;
    for (size_t i = 0; i < arrlenu(*list); i++)
        has_event_source |= provider_kind_of((*list)[i].name) == PROVIDER_APPLICATION;
    if (has_event_source)
        providers_add(list, "System.Threading.Tasks.TplEventSource", FLOW_ACTIVITY_IDS,
                      LEVEL_INFORMATIONAL, "");
}

void providers_add_method_names(struct provider **list)
{
    providers_add(list, RUNTIME_PROVIDER,
                  KEYWORD_LOADER | KEYWORD_JIT | KEYWORD_COMPILATION_DIAGNOSTIC, LEVEL_VERBOSE, "");
}

bool providers_have_runtime(const struct provider *list)
{
    return find(list, RUNTIME_PROVIDER);
}

uint64_t providers_runtime_keywords(const struct provider *list)
{
    const struct provider *runtime = find(list, RUNTIME_PROVIDER);
    return runtime ? runtime->keywords : 0;
}

uint64_t providers_leave_out_unsafe(struct provider *list)
{
    /*
     * A heap dump reads the statics of assemblies that are being unloaded, which can crash. Its
     * keyword also outlasts the session, so any later forced GC makes another dump. Listing the
     * methods at exit is as unsafe as the rundown.
     */
    struct provider *runtime = find(list, RUNTIME_PROVIDER);
    uint64_t unsafe = runtime ? runtime->keywords & (KEYWORD_HEAP_DUMP | KEYWORD_LIST_AT_END) : 0;
    if (unsafe)
        runtime->keywords &= ~unsafe;
    return unsafe;
}

const struct provider *providers_asking_for(const struct provider *list,
                                            const struct event_type *type)
{
    /* Ignore the four keyword bits that EventSource reserves for itself. */
    uint64_t keywords = type->keywords & ~UINT64_C(0xf00000000000);
    const struct provider *provider = find(list, type->provider->name);
    return provider && type->level <= provider->level &&
                   (!keywords || (keywords & provider->keywords))
               ? provider
               : NULL;
}

void providers_free(struct provider *list)
{
    for (size_t i = 0; i < arrlenu(list); i++) {
        free(list[i].name);
        free(list[i].arguments);
    }
    arrfree(list);
}
