#include "target/agent_environment.h"

#include "recording/settings.h"
#include "support/memory.h"
#include "target/agent_copy.h"

#define LIST_SWITCH "CORECLR_ENABLE_NOTIFICATION_PROFILERS"
#define LIST "CORECLR_NOTIFICATION_PROFILERS"
#define MAIN_PATH "CORECLR_PROFILER_PATH"

struct variable *agent_environment(const char *library, const char *settings)
{
    enum agent_role role = settings_role(settings);
    char *class = xformat(AGENT_CLASS_FORMAT, agent_class(role).data1);
    struct variable *variables = NULL;
    if (role == ROLE_NOTIFIED) {
        arrput(variables, ((struct variable){LIST_SWITCH, xstrdup("1")}));
        /* An entry counts only with its `;`. */
        arrput(variables, ((struct variable){LIST, xformat("%s=%s;", library, class)}));
    } else {
        arrput(variables, ((struct variable){MAIN_SWITCH, xstrdup("1")}));
        arrput(variables, ((struct variable){MAIN_CLASS, xstrdup(class)}));
        arrput(variables, ((struct variable){MAIN_PATH, xstrdup(library)}));
    }
    arrput(variables, ((struct variable){AGENT_SETTINGS_VARIABLE, xstrdup(settings)}));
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

const char *main_slot_holder(const char *main_switch, const char *main_class)
{
    return is_on(main_switch) && main_class && !names_our_class(main_class, strlen(main_class))
               ? main_class
               : NULL;
}

/* Others' entries stay, unless they were switched off. Ours would all read the same settings. */
static void take_ourselves_out(void)
{
    struct buffer others = {0};
    const char *list = getenv(getenv(LIST "_64") ? LIST "_64" : LIST);
    for (const char *entry = is_on(getenv(LIST_SWITCH)) ? list : NULL; entry && *entry;) {
        size_t size = strcspn(entry, ";");
        size += entry[size] == ';';
        buffer_add(&others, entry, names_our_class(entry, size) ? 0 : size);
        entry += size;
    }
    must(unsetenv(LIST "_64") == 0 &&
         (others.size ? setenv(LIST, buffer_text(&others), 1) : unsetenv(LIST)) == 0);
    buffer_free(&others);
    if (getenv(MAIN_CLASS) && !main_slot_holder("1", getenv(MAIN_CLASS)))
        unsetenv(MAIN_SWITCH);
}

char *agent_environment_set(const char *settings)
{
    enum agent_role role = settings_role(settings);
    const char *holder = main_slot_holder(getenv(MAIN_SWITCH), getenv(MAIN_CLASS));
    if (holder && role != ROLE_NOTIFIED)
        return xformat("%s the runtime's main profiler slot, which " MAIN_CLASS
                       " gives to %s. Unset " MAIN_SWITCH " for this run.",
                       role_needs(role), holder);
    char *library = agent_copy_for_children();
    if (!library)
        return xstrdup(NO_PLACE_FOR_AGENT);
    take_ourselves_out();
    if (role != ROLE_NOTIFIED)
        unsetenv(MAIN_PATH "_64");
    struct variable *variables = agent_environment(library, settings);
    for (size_t i = 0; i < arrlenu(variables); i++) {
        const char *others = strcmp(variables[i].name, LIST) == 0 ? getenv(LIST) : NULL;
        char *value = xformat("%s%s", variables[i].value, others ? others : "");
        must(setenv(variables[i].name, value, 1) == 0);
        free(value);
    }
    agent_environment_free(variables);
    free(library);
    return NULL;
}
