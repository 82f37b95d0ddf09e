#include "cli/target/agent_image.h"

#include "cli/support/file.h"
#include "cli/support/memory.h"
#include "cli/support/self.h"
#include "cli/target/linux/embed_file.h"
#include "shared/base/path.h"
#include "shared/format/agent_protocol.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

EMBED_FILE(agent_image, AGENT_BUILT_AT);

struct span agent_image(void)
{
    return (struct span){agent_image_start, agent_image_size};
}

bool agent_image_is_at(const char *path)
{
    struct span file;
    if (file_map(-1, path, &file) != 0)
        return false;
    bool is_same =
        file.size == agent_image_size && memcmp(file.data, agent_image_start, file.size) == 0;
    file_unmap(file);
    return is_same;
}

char *agent_image_installed(void)
{
    char *self = self_executable();
    char *path = self ? xformat("%.*s" AGENT_FILE_NAME, (int)path_folder(self).size, self) : NULL;
    free(self);
    if (path && agent_image_is_at(path))
        return path;
    free(path);
    return NULL;
}

int agent_image_save(const char *path)
{
    if (agent_image_is_at(path))
        return 0;
    char *draft = xformat("%s.XXXXXX", path);
    int fd = mkstemp(draft);
    int error = fd < 0 ? -errno : 0;
    errno = ENOSPC; /* a short write sets no errno */
    /* We set the mode again, since our umask may hide the copy from another user's process. */
    if (fd >= 0 && (write(fd, agent_image_start, agent_image_size) != (ssize_t)agent_image_size ||
                    fchmod(fd, 0555) != 0 || rename(draft, path) != 0)) {
        error = -errno;
        unlink(draft);
    }
    if (fd >= 0)
        close(fd);
    free(draft);
    return error;
}
