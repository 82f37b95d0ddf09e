#include "target/agent_environment.h"

#include "base/path.h"
#include "recording/launch_protocol.h"
#include "support/memory.h"
#include "support/message.h"

#include <errno.h>
#include <unistd.h>

#define LIST_SWITCH "CORECLR_ENABLE_NOTIFICATION_PROFILERS"
#define LIST "CORECLR_NOTIFICATION_PROFILERS"

static char *find_agent(void)
{
    char *self = realpath("/proc/self/exe", NULL);
    if (!self) {
        say("cannot find my own folder: %s. Mount /proc.", strerror(errno));
        return NULL;
    }
    char *path = xformat("%.*s" AGENT_FILE_NAME, (int)path_folder(self).size, self);
    free(self);
    if (access(path, R_OK) != 0)
        say("cannot read the agent, %s: %s. Keep it in the same folder as corscope.", path,
            strerror(errno));
    else if (strpbrk(path, "=;"))
        say("the runtime cannot load %s, because the path has `=` or `;`. Move corscope.", path);
    else
        return path;
    free(path);
    return NULL;
}

/* The runtime reads these as hexadecimal numbers, and ignores what is not one. */
static bool is_set_to(const char *name, bool truth)
{
    const char *value = getenv(name);
    char *end = NULL;
    return value && (strtoul(value, &end, 16) != 0) == truth && end != value;
}

bool agent_environment_set(const char *settings)
{
    char *agent = find_agent();
    if (!agent)
        return false;
    /* Others' entries stay, unless they were switched off. An entry counts only with its `;`. */
    const char *list = getenv(LIST "_64") ? LIST "_64" : LIST;
    const char *others = is_set_to(LIST_SWITCH, true) ? getenv(list) : NULL;
    char *entries = xformat("%s=" AGENT_CLSID_TEXT ";%s", agent, others ? others : "");
    must(setenv(list, entries, 1) == 0 && setenv(LIST_SWITCH, "1", 1) == 0 &&
         setenv(AGENT_SETTINGS_VARIABLE, settings, 1) == 0);
    free(entries);
    free(agent);
    return true;
}

const char *agent_environment_obstacle(void)
{
    static const char *const switches[][2] = {
        {"DOTNET_EnableDiagnostics", "COMPlus_EnableDiagnostics"},
        {"DOTNET_EnableDiagnostics_Profiler", "COMPlus_EnableDiagnostics_Profiler"},
    };
    for (size_t i = 0; i < COUNT_OF(switches); i++) {
        const char *name = switches[i][getenv(switches[i][0]) ? 0 : 1];
        if (is_set_to(name, false))
            return name;
    }
    return NULL;
}
