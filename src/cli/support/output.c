/*
 * Several runs may want the same name at once, and they share no lock. So we claim a name only with
 * a call that fails if the name exists, and we free a name only by moving its file to a name that
 * we have claimed.
 */
#include "cli/support/output.h"

#include "cli/support/file.h"
#include "cli/support/file_system.h"
#include "cli/support/memory.h"
#include "cli/support/message.h"
#include "shared/base/path.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

enum { MOST_TRIES = 10000 };

bool is_same_file(const char *path, const char *other)
{
    struct stat first;
    struct stat second;
    return stat(path, &first) == 0 && S_ISREG(first.st_mode) && stat(other, &second) == 0 &&
           is_same_inode(&first, &second);
}

/* Only the owner may read the file: command lines, messages and names can hold secrets. */
static int create(const char *path)
{
    int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    return fd >= 0 ? fd : -errno;
}

/* Creates STEM + ENDING, with a number between them if that is taken. Free `*path` either way. */
static int create_unused(const char *stem, const char *ending, char **path)
{
    int fd = create(*path = xformat("%s%s", stem, ending));
    for (unsigned number = 2; fd == -EEXIST && number < MOST_TRIES; number++) {
        free(*path);
        fd = create(*path = xformat("%s-%u%s", stem, number, ending));
    }
    return fd;
}

/* Renames a file to `name` plus its modification time. The caller frees `*moved` either way. */
static int move_to_dated_name(const char *path, const char *name, char **moved)
{
    struct stat status;
    struct tm changed;
    char date[32] = "";
    *moved = NULL;
    if (lstat(path, &status) != 0)
        return -errno;
    if (localtime_r(&status.st_mtime, &changed))
        strftime(date, sizeof(date), "%Y%m%d-%H%M%S", &changed);
    const char *extension = path_extension(name);
    char *stem = xformat("%.*s-%s", (int)(extension - name), name, date);
    int fd = create_unused(stem, extension, moved);
    free(stem);
    if (fd < 0)
        return fd;
    close(fd);
    int error = rename(path, *moved) == 0 ? 0 : -errno;
    if (error)
        unlink(*moved);
    return error;
}

int output_keep_older(const char *path)
{
    char *moved;
    int error = move_to_dated_name(path, path, &moved);
    if (!error)
        say("kept the older %s as %s", path, moved);
    free(moved);
    return error == -ENOENT ? 0 : error;
}

/*
 * If we cannot free the name, as when a folder or another user has it, this picks another name and
 * sets `*moved`.
 */
static int take_name(const char *path, const char *name, char **moved)
{
    int error = file_rename_unless_taken(path, name);
    for (unsigned tries = 0; error == -EEXIST && tries < MOST_TRIES; tries++) {
        error = output_keep_older(name);
        error = error ? error : file_rename_unless_taken(path, name);
    }
    if (error && move_to_dated_name(path, name, moved) == 0) {
        say("%s is taken and cannot be moved, so the new file is %s", name, *moved);
        return 0;
    }
    return error;
}

static int create_partial(const char *name, char **path)
{
    char *stem = xformat("%s.%d", name, getpid());
    int fd = create_unused(stem, ".partial", path);
    free(stem);
    return fd;
}

static int open_regular(struct output *output, const char *path)
{
    int fd = create(path);
    if (fd != -EEXIST) {
        output->path = xstrdup(path);
        return fd;
    }
    output->final_path = output->older == KEEP_OLDER ? xstrdup(path)
                         : access(path, W_OK) == 0   ? realpath(path, NULL)
                                                     : NULL;
    return output->final_path ? create_partial(output->final_path, &output->path) : -errno;
}

int output_open(struct output *output, const char *path, enum older_file older)
{
    struct stat status;
    int fd;
    *output = (struct output){.older = older};
    /*
     * /dev/stdout may lead to a regular file that the shell opened for appending, so we must not
     * replace it.
     */
    output->is_regular = older == KEEP_OLDER || stat(path, &status) != 0 ||
                         (S_ISREG(status.st_mode) && !file_path_is_descriptor(path));
    if (output->is_regular) {
        fd = open_regular(output, path);
    } else {
        output->path = xstrdup(path);
        fd = open(path, O_WRONLY | O_CLOEXEC | (S_ISREG(status.st_mode) ? O_APPEND : 0));
        fd = fd >= 0 ? fd : -errno;
    }
    if (fd < 0) {
        output_leave_as_is(output);
        return fd;
    }
    output->stream = fdopen(fd, "w");
    must(output->stream);
    return 0;
}

void output_leave_as_is(struct output *output)
{
    if (output->stream)
        fclose(output->stream);
    free(output->path);
    free(output->final_path);
    *output = (struct output){0};
}

static bool is_at(FILE *stream, const char *path)
{
    struct stat own;
    struct stat named;
    return fstat(fileno(stream), &own) == 0 && lstat(path, &named) == 0 &&
           is_same_inode(&own, &named);
}

/* Returns the file's current path, even if someone has moved it, or NULL if it has been deleted. */
static char *present_path(const struct output *output)
{
    if (output->final_path || is_at(output->stream, output->path))
        return xstrdup(output->path);
    char *descriptor = file_path_of_descriptor(fileno(output->stream));
    char *path = realpath(descriptor, NULL);
    free(descriptor);
    return path;
}

/*
 * Another run may put its own file under the name at any moment. So we first move the file to a
 * private name, and delete it only if it is ours.
 */
static void remove_from_place(FILE *stream, const char *path)
{
    char *own;
    char *moved = NULL;
    int fd = create_partial(path, &own);
    if (fd < 0) {
        unlink(path);
    } else {
        close(fd);
        if (rename(path, own) != 0 || is_at(stream, own))
            unlink(own);
        else
            take_name(own, path, &moved);
    }
    free(moved);
    free(own);
}

void output_discard(struct output *output)
{
    char *path = output->is_regular ? present_path(output) : NULL;
    if (path && output->final_path)
        unlink(path);
    else if (path)
        remove_from_place(output->stream, path);
    free(path);
    output_leave_as_is(output);
}

/* A network file system may report a failed write only on close(), so we close a duplicate. */
static int finish_writing(FILE *stream)
{
    if (ferror(stream) || fflush(stream) != 0)
        return errno ? -errno : -EIO;
    int copy = dup(fileno(stream));
    return copy < 0 || close(copy) == 0 ? 0 : -errno;
}

int output_commit(struct output *output, char **name)
{
    char *moved = NULL;
    int error = finish_writing(output->stream);
    if (error) {
        output_discard(output);
        return error;
    }
    if (output->final_path) {
        error = output->older == KEEP_OLDER ? take_name(output->path, output->final_path, &moved)
                : rename(output->path, output->final_path) == 0 ? 0
                                                                : -errno;
        if (error)
            say("the new file is whole, and stays as %s", output->path);
    } else if (output->is_regular && !is_at(output->stream, output->path)) {
        moved = present_path(output);
        error = moved ? 0 : -ENOENT;
        if (moved)
            say("%s was moved while it was being written, and is now %s", output->path, moved);
    }
    if (moved && name && !error) {
        free(*name);
        *name = moved;
    } else {
        free(moved);
    }
    output_leave_as_is(output);
    return error;
}
