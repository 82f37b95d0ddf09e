#include "cli/target/agent_environment.h"

#include "cli/support/memory.h"
#include "cli/target/agent_copy.h"
#include "shared/format/settings.h"

#define LIST_SWITCH "ENABLE_NOTIFICATION_PROFILERS"
#define LIST "NOTIFICATION_PROFILERS"
#define MAIN_SWITCH "ENABLE_PROFILING"
#define MAIN_CLASS "PROFILER"
#define MAIN_PATH "PROFILER_PATH"
#define INLINING_RECORD "DOTNET_RichDebugInfo"

/* Since .NET 11, a variable with the NEW prefix overrides the same one with the OLD prefix. */
#define OLD "CORECLR_"
#define NEW "DOTNET_"

static void add(struct variable **variables, const char *name, char *value)
{
    arrput(*variables, ((struct variable){name, value}));
}

struct variable *agent_environment(const char *library, const char *settings)
{
    enum agent_role role = settings_role(settings);
    char *class = xformat(AGENT_CLASS_FORMAT, agent_class(role).data1);
    struct variable *variables = NULL;
    if (role == ROLE_NOTIFIED) {
        add(&variables, OLD LIST_SWITCH, xstrdup("1"));
        /* The runtime ignores an entry that does not end in `;`. */
        add(&variables, OLD LIST, xformat("%s=%s;", library, class));
    } else {
        add(&variables, OLD MAIN_SWITCH, xstrdup("1"));
        add(&variables, OLD MAIN_CLASS, xstrdup(class));
        add(&variables, OLD MAIN_PATH, xstrdup(library));
    }
    add(&variables, AGENT_SETTINGS_VARIABLE, xstrdup(settings));
    /* The JIT then records what it inlines where. */
    add(&variables, INLINING_RECORD, xstrdup("1"));
    free(class);
    return variables;
}

void agent_environment_free(struct variable *variables)
{
    for (size_t i = 0; i < arrlenu(variables); i++)
        free(variables[i].value);
    arrfree(variables);
}

static bool is_on(const char *value)
{
    return value && strtoul(value, NULL, 16);
}

static bool names_our_class(const char *text, size_t size)
{
    const char *tail = strchr(AGENT_CLASS_FORMAT, '-');
    return memmem(text, size, tail, strlen(tail));
}

/* Reads the process's environment, or ours if `process` is NULL. An empty value counts as unset. */
static const char *value_of(const struct process *process, const char *prefix, const char *name)
{
    char *whole = xformat("%s%s", prefix, name);
    const char *value = process ? process_variable(process, whole) : getenv(whole);
    free(whole);
    return value && *value ? value : NULL;
}

/* Returns the value that a runtime would use. `is_new` says whether it knows the DOTNET_ prefix. */
static const char *setting(const struct process *process, bool is_new, const char *name)
{
    const char *value = is_new ? value_of(process, NEW, name) : NULL;
    return value ? value : value_of(process, OLD, name);
}

struct slot_holder main_slot_holder(const struct process *process, bool knows_new_prefix)
{
    const char *class = setting(process, knows_new_prefix, MAIN_CLASS);
    if (!is_on(setting(process, knows_new_prefix, MAIN_SWITCH)) || !class ||
        names_our_class(class, strlen(class)))
        return (struct slot_holder){0};
    bool by_new = knows_new_prefix && value_of(process, NEW, MAIN_SWITCH);
    return (struct slot_holder){class, by_new ? NEW MAIN_SWITCH : OLD MAIN_SWITCH};
}

struct slot_holder main_slot_holder_here(void)
{
    struct slot_holder holder = main_slot_holder(NULL, true);
    return holder.class ? holder : main_slot_holder(NULL, false);
}

/*
 * Builds a list of profilers with our entry first. We keep other products' entries, unless the list
 * was switched off. We drop earlier corscope entries, since those agents would all read the same
 * settings.
 */
static char *list_after(const char *own_entry, bool is_new)
{
    struct buffer list = {0};
    const char *others = setting(NULL, is_new, LIST "_64");
    others = others ? others : setting(NULL, is_new, LIST);
    buffer_add_format(&list, "%s", own_entry);
    for (const char *entry = is_on(setting(NULL, is_new, LIST_SWITCH)) ? others : NULL;
         entry && *entry;) {
        size_t size = strcspn(entry, ";");
        size += entry[size] == ';';
        buffer_add(&list, entry, names_our_class(entry, size) ? 0 : size);
        entry += size;
    }
    return buffer_take(&list);
}

static void remove_if_set(struct variable **variables, const char *name)
{
    if (getenv(name))
        add(variables, name, NULL);
}

struct variable *agent_environment_here(const char *library, const char *settings)
{
    struct variable *variables = agent_environment(library, settings);
    const char *own_choice = value_of(NULL, "", INLINING_RECORD);
    if (own_choice) {
        free(arrlast(variables).value);
        arrlast(variables).value = xstrdup(own_choice);
    }
    bool is_notified = settings_role(settings) == ROLE_NOTIFIED;
    char *own_entry = is_notified ? variables[1].value : xstrdup("");
    if (is_notified)
        variables[1].value = list_after(own_entry, false);
    else if (getenv(OLD LIST) || getenv(OLD LIST "_64"))
        add(&variables, OLD LIST, list_after(own_entry, false));
    if (getenv(NEW LIST_SWITCH) || getenv(NEW LIST) || getenv(NEW LIST "_64")) {
        add(&variables, NEW LIST_SWITCH, xstrdup("1"));
        add(&variables, NEW LIST, list_after(own_entry, true));
    }
    free(own_entry);
    remove_if_set(&variables, OLD LIST "_64");
    remove_if_set(&variables, NEW LIST "_64");

    static const char *const overriding_ours[] = {
        OLD MAIN_PATH "_64", NEW MAIN_SWITCH, NEW MAIN_CLASS, NEW MAIN_PATH, NEW MAIN_PATH "_64"};
    for (size_t i = 0; !is_notified && i < COUNT_OF(overriding_ours); i++)
        remove_if_set(&variables, overriding_ours[i]);
    const char *class = getenv(OLD MAIN_CLASS);
    if (is_notified && class && names_our_class(class, strlen(class)))
        remove_if_set(&variables, OLD MAIN_SWITCH);
    return variables;
}

const char *agent_environment_restriction(const char *settings)
{
    return settings_may_spare_slot(settings) && main_slot_holder_here().class ? WITHOUT_PROBES : "";
}

char *agent_environment_error(const char *settings)
{
    enum agent_role role = settings_role(settings);
    struct slot_holder holder = main_slot_holder_here();
    return holder.class && role != ROLE_NOTIFIED
               ? xformat("%s the runtime's main profiler slot, which the environment gives to %s. "
                         "Unset %s for this run.",
                         role_needs(role), holder.class, holder.switch_name)
               : NULL;
}

char *agent_environment_set(const char *settings)
{
    char *error = agent_environment_error(settings);
    if (error)
        return error;
    char *library = agent_copy_for_children();
    if (!library)
        return xstrdup(NO_PLACE_FOR_AGENT);
    struct variable *variables = agent_environment_here(library, settings);
    for (const struct variable *each = variables; each < variables + arrlenu(variables); each++)
        must((each->value ? setenv(each->name, each->value, 1) : unsetenv(each->name)) == 0);
    agent_environment_free(variables);
    free(library);
    return NULL;
}
