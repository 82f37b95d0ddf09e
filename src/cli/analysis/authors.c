#include "cli/analysis/authors.h"

#include "cli/support/memory.h"
#include "cli/support/message.h"
#include "cli/support/text.h"
#include "shared/base/path.h"
#include "shared/base/pattern.h"
#include "shared/naming/name_pattern.h"
#include "shared/naming/spelling.h"

#define LIST(...) ((const char *const[]){__VA_ARGS__, NULL})

enum frame_author author_by_name(const char *method)
{
    struct span name = span_of_string(method);
    bool is_librarys = span_starts_with_any(
        name, LIST("System.", "Microsoft.", "Internal.", "Interop.", "Npgsql.", "Dapper.",
                   "MySqlConnector.", "SQLitePCL.", "Polly.", "Grpc.", "Google.Protobuf.", "Refit.",
                   "StackExchange.", "MongoDB.", "OpenTelemetry.", "Serilog.", "Azure.", "Amazon.",
                   "Newtonsoft."));
    /* A method without a class was generated while the program ran. */
    return is_librarys || !strchr(method, '.') ? AUTHOR_OTHER : AUTHOR_USER;
}

/* Compilers and source generators put these into the user's own assemblies. */
static bool is_generated(const char *method)
{
    return span_starts_with_any(span_of_string(method),
                                LIST("System.Text.RegularExpressions.Generated.",
                                     "Microsoft.AspNetCore.Http.Generated.",
                                     "<PrivateImplementationDetails>"));
}

/* An assembly may be given by its name or its file's, in any letter case. */
static bool names_assembly(const char *pattern, const char *path)
{
    char *wanted = text_lower_case(path_base(pattern));
    char *file = text_lower_case(path_base(path));
    bool matches = wildcard_matches(wanted, file);
    if (span_ends_with(span_of_string(file), ".dll"))
        file[strlen(file) - strlen(".dll")] = 0;
    matches |= wildcard_matches(wanted, file);
    free(wanted);
    free(file);
    return matches;
}

static bool matches(const char *pattern, const struct recorded_process *process,
                    const struct recorded_code *code)
{
    return (code->module && names_assembly(pattern, process->modules[code->module - 1].path)) ||
           name_matches(pattern, code->name, NAME_OF_INSTANCE);
}

static bool any_matches(const char **patterns, const struct recorded_process *process,
                        const struct recorded_code *code)
{
    for (size_t i = 0; i < arrlenu(patterns); i++) {
        if (matches(patterns[i], process, code))
            return true;
    }
    return false;
}

enum frame_author author_of(const struct recorded_process *process,
                            const struct recorded_code *code, const struct selection *selection)
{
    if (any_matches(selection->not_mine, process, code))
        return AUTHOR_OTHER;
    if (any_matches(selection->mine, process, code))
        return AUTHOR_USER;
    const struct recorded_module *module =
        code->module ? &process->modules[code->module - 1] : NULL;
    bool is_dynamic =
        code->kind == CODE_DYNAMIC && !span_ends_with(span_of_string(code->name), INVOKER);
    if (is_dynamic || is_generated(code->name) ||
        (module && (module->origin == ORIGIN_PACKAGE || (module->flags & MODULE_IS_EMITTED))))
        return AUTHOR_OTHER;
    return module && module->origin == ORIGIN_PROJECT ? AUTHOR_USER : author_by_name(code->name);
}

static bool matches_any_code(const char *pattern, const struct recording *recording)
{
    for (size_t i = 0; i < arrlenu(recording->processes); i++) {
        const struct recorded_process *process = &recording->processes[i];
        for (size_t n = 0; n < arrlenu(process->code); n++) {
            if (matches(pattern, process, &process->code[n]))
                return true;
        }
    }
    return false;
}

static bool check_patterns(const char *option, const char **patterns,
                           const struct recording *const *recordings, size_t count)
{
    for (size_t i = 0; i < arrlenu(patterns); i++) {
        bool is_found = false;
        for (size_t n = 0; n < count && !is_found; n++)
            is_found = matches_any_code(patterns[i], recordings[n]);
        if (!is_found) {
            say("%s `%s` matches no recorded assembly or method. Give an assembly such as "
                "Shop.Data, or methods such as 'Shop.*'.",
                option, patterns[i]);
            return false;
        }
    }
    return true;
}

bool authors_check(const struct selection *selection, const struct recording *const *recordings,
                   size_t count)
{
    return check_patterns("--mine", selection->mine, recordings, count) &&
           check_patterns("--not-mine", selection->not_mine, recordings, count);
}
