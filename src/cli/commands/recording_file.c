#include "cli/commands/recording_file.h"

#include "cli/commands/output_name.h"
#include "cli/support/command_line.h"
#include "cli/support/file_system.h"
#include "cli/support/memory.h"
#include "cli/support/message.h"

#include <errno.h>
#include <fcntl.h>

bool recording_file_take_option(struct recording_file *file, const char *option)
{
    file->option = option;
    if (strcmp(option, "-") == 0)
        say("a recording cannot go to standard output. Give -o a file.");
    return strcmp(option, "-") != 0 && output_name_suits_recording(option);
}

char *recording_file_name(struct span arguments, const char *ending)
{
    /* A word with spaces in it must stay one word. */
    struct buffer line = {0};
    for (size_t i = 0; i < arguments.size; i++)
        buffer_add_byte(&line, arguments.data[i] == ' ' ? '_'
                               : arguments.data[i]      ? arguments.data[i]
                                                        : ' ');
    char *name = program_name(buffer_text(&line));
    char *path = xformat("%s%s", *name ? name : "profile", ending);
    buffer_free(&line);
    free(name);
    return path;
}

bool recording_file_open(struct recording_file *file, struct span arguments, const char *ending)
{
    const char *option = file->option;
    size_t stem = 0;
    file->exporter = option ? exporter_for_path(option, &stem) : NULL;
    if (file->exporter)
        file->path = xformat("%.*s" RECORDING_EXTENSION, (int)stem, option);
    else
        file->path = option ? xstrdup(option) : recording_file_name(arguments, ending);

    int error = output_open(&file->output, file->path,
                            option && !file->exporter ? REPLACE_OLDER : KEEP_OLDER);
    if (!error && file->output.is_regular) {
        int fd = fcntl(fileno(file->output.stream), F_DUPFD_CLOEXEC, 0);
        error = fd < 0 ? -errno : 0;
        char *reader = file_path_of_descriptor(fd);
        snprintf(file->reader, sizeof(file->reader), "%s", reader);
        free(reader);
    }
    if (!error) {
        writer_start(&file->writer, file->output.stream, arguments);
        error = file->writer.error;
    }
    if (error)
        say("cannot write %s: %s. Choose another place with -o.", file->path, strerror(-error));
    return !error;
}

bool recording_file_commit(struct recording_file *file)
{
    int error = output_commit(&file->output, &file->path);
    if (error)
        say("cannot save %s: %s. Record elsewhere with -o.", file->path, strerror(-error));
    return !error;
}
