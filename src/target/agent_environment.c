#include "target/agent_environment.h"

#include "base/path.h"
#include "recording/agent_protocol.h"
#include "support/memory.h"
#include "support/message.h"

#include <errno.h>
#include <unistd.h>

#define LIST_SWITCH "CORECLR_ENABLE_NOTIFICATION_PROFILERS"
#define LIST "CORECLR_NOTIFICATION_PROFILERS"

char *agent_library_path(void)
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
    else
        return path;
    free(path);
    return NULL;
}

bool agent_environment_set(const char *settings)
{
    char *agent = agent_library_path();
    if (!agent)
        return false;
    if (strpbrk(agent, "=;")) {
        say("the runtime cannot load %s, because the path has `=` or `;`. Move corscope.", agent);
        free(agent);
        return false;
    }
    /* Others' entries stay, unless they were switched off. An entry counts only with its `;`. */
    const char *list = getenv(LIST "_64") ? LIST "_64" : LIST;
    const char *switched_on = getenv(LIST_SWITCH);
    const char *others = switched_on && strtoul(switched_on, NULL, 16) ? getenv(list) : NULL;
    char *entries = xformat("%s=" AGENT_CLSID_TEXT ";%s", agent, others ? others : "");
    must(setenv(list, entries, 1) == 0 && setenv(LIST_SWITCH, "1", 1) == 0 &&
         setenv(AGENT_SETTINGS_VARIABLE, settings, 1) == 0);
    free(entries);
    free(agent);
    return true;
}
