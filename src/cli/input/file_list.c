#include "cli/input/file_list.h"

#include "cli/eventpipe/source.h"
#include "cli/support/file.h"
#include "cli/support/memory.h"
#include "cli/support/message.h"
#include "shared/base/clock.h"
#include "shared/base/path.h"
#include "shared/format/envelope.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

enum { USUAL_HEAD_SIZE = 4096 };

bool path_is_folder(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

/* Reads only the two ends of a finished recording, since a folder can have thousands. */
static bool peek(struct listed_file *file)
{
    struct buffer head = {0};
    struct recording recording;
    int fd = open(file->path, O_RDONLY | O_CLOEXEC);
    uint64_t end_time = fd >= 0 ? envelope_finish_time(fd) : 0;
    if (end_time)
        file_read_from(fd, USUAL_HEAD_SIZE, &head);
    if (fd >= 0)
        close(fd);
    recording_parse(&recording, buffer_span(&head));
    recording.end_time = end_time;
    file->start = recording.start_unix_time;
    file->end = recording_end_unix_time(&recording);
    recording_free(&recording);
    buffer_free(&head);
    return file->start;
}

static bool read_times(struct listed_file *file)
{
    struct source source;
    struct recording recording;
    bool was_read = source_open(&source, file->path, &recording) && source_find_end(&source);
    file->start = recording.start_unix_time;
    file->end = recording_end_unix_time(&recording);
    if (was_read && recording.is_gcdump)
        say("%s cannot be read together with other files. Give it alone, or compare two with "
            "`corscope diff`.",
            file->path);
    else if (was_read && !file->start)
        say("%s is cut or damaged before its first record. Leave it out.", file->path);
    source_close(&source);
    recording_free(&recording);
    return was_read && file->start;
}

/* Takes ownership of the path. */
static bool add_file(struct file_list *list, char *path, bool is_from_folder)
{
    struct stat status;
    struct listed_file file = {.path = path, .is_from_folder = is_from_folder};
    if (stat(path, &status) == 0 && !S_ISREG(status.st_mode)) {
        say("%s is not a regular file, so it cannot be read with others. Save it to one first.",
            path);
    } else if (peek(&file) || read_times(&file)) {
        arrput(list->files, file);
        return true;
    }
    free(path);
    return false;
}

bool path_names_recording_or_trace(const char *path)
{
    const char *extension = path_extension(path);
    return strcasecmp(extension, RECORDING_EXTENSION) == 0 ||
           strcasecmp(extension, NETTRACE_EXTENSION) == 0;
}

static int is_recording(const struct dirent *entry)
{
    return path_names_recording_or_trace(entry->d_name);
}

static bool add_folder(struct file_list *list, const char *path)
{
    struct dirent **entries = NULL;
    int count = scandir(path, &entries, is_recording, alphasort);
    if (count < 0)
        say("cannot read the folder %s: %s. Run corscope as the user who recorded.", path,
            strerror(errno));
    else if (count == 0)
        say("the folder %s has no recordings. `corscope record --every 60s -o %s` makes them.",
            path, path);
    for (int i = 0; i < count; i++) {
        const char *slash = path[strlen(path) - 1] == '/' ? "" : "/";
        list->unreadable +=
            !add_file(list, xformat("%s%s%s", path, slash, entries[i]->d_name), true);
        free(entries[i]);
    }
    free(entries);
    return count > 0;
}

/* Sorts by start. Among copies of one recording, the most complete comes first. */
static int compare_files(const void *a, const void *b)
{
    const struct listed_file *left = a;
    const struct listed_file *right = b;
    return left->start != right->start ? COMPARE(left->start, right->start)
                                       : COMPARE(right->end, left->end);
}

/*
 * A .nettrace gives its start in whole milliseconds, so two different traces can have the same
 * start. For those, the ends must match too.
 */
static bool is_copy(const struct listed_file *file, const struct listed_file *of)
{
    return file->start == of->start && (file->start % NS_PER_MS || file->end == of->end);
}

bool file_list_make(struct file_list *list, const char *const *paths)
{
    *list = (struct file_list){0};
    for (size_t i = 0; i < arrlenu(paths); i++) {
        if (!(path_is_folder(paths[i]) ? add_folder(list, paths[i])
                                       : add_file(list, xstrdup(paths[i]), false)))
            return false;
    }
    ARRAY_SORT(list->files, compare_files);
    size_t kept = 0;
    for (size_t i = 0; i < arrlenu(list->files); i++) {
        struct listed_file file = list->files[i];
        list->end = file.end > list->end ? file.end : list->end;
        if (kept && is_copy(&file, &list->files[kept - 1]))
            free(file.path);
        else
            list->files[kept++] = file;
    }
    if (kept)
        arrsetlen(list->files, kept);
    return kept;
}

void file_list_free(struct file_list *list)
{
    for (size_t i = 0; i < arrlenu(list->files); i++)
        free(list->files[i].path);
    arrfree(list->files);
}
