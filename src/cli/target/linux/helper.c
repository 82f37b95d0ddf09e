#include "cli/target/helper.h"

#include "cli/support/file.h"
#include "cli/support/self.h"

#include <dirent.h>
#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

/* Changes the name and the command line, so that `pkill corscope` does not kill the helper too. */
static void change_name(const char *name)
{
    struct buffer arguments = {0};
    self_set_name(name);
    if (file_read("/proc/self/cmdline", &arguments) == 0 && arguments.size > 0) {
        memset(program_invocation_name, 0, arguments.size);
        snprintf(program_invocation_name, arguments.size, "%s", name);
    }
    buffer_free(&arguments);
}

/* If the helper kept a pipe or our listener open, its peer would never see it close. */
static void close_all_but(int kept, int also_kept)
{
    DIR *open_files = opendir("/proc/self/fd");
    if (!open_files)
        return;
    for (const struct dirent *entry; (entry = readdir(open_files));) {
        int fd = (int)strtol(entry->d_name, NULL, 10);
        if (fd != kept && fd != also_kept && fd != dirfd(open_files))
            close(fd);
    }
    closedir(open_files);
}

void helper_begin(const char *name, int kept, int also_kept)
{
    close_all_but(kept, also_kept);
    change_name(name);
}
