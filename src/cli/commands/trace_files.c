#include "cli/commands/trace_files.h"

#include "cli/eventpipe/nettrace.h"
#include "cli/support/memory.h"
#include "cli/support/message.h"
#include "shared/base/path.h"

#include <errno.h>

static void add_output(struct trace_files *files, const char *path, enum older_file older)
{
    struct output output;
    int error = output_open(&output, path, older);
    arrput(files->outputs, output);
    if (error)
        say("cannot write %s: %s. Choose another place with -o.", path, strerror(-error));
    files->failed |= error != 0;
}

bool trace_files_open(struct trace_files *files, const char *path)
{
    files->path = path;
    if (path)
        add_output(files, path, REPLACE_OLDER);
    files->is_regular = path && files->outputs->is_regular;
    return !files->failed;
}

static int stem_size(const char *path)
{
    return (int)(path_extension(path) - path);
}

void trace_files_begin(struct trace_files *files, pid_t pid)
{
    if (!files->path || !files->streams++)
        return;
    if (!files->is_regular) {
        say("process %d is not saved: %s is no file, and has room for one trace only.", pid,
            files->path);
        arrput(files->outputs, (struct output){0});
        return;
    }
    char *path = xformat("%.*s.%d" NETTRACE_EXTENSION, stem_size(files->path), files->path, pid);
    add_output(files, path, KEEP_OLDER);
    free(path);
}

void trace_files_add(struct trace_files *files, size_t stream, struct span bytes)
{
    struct output *output = files->path ? &files->outputs[stream] : NULL;
    if (!output || !output->stream ||
        (fwrite(bytes.data, bytes.size, 1, output->stream) == 1 && fflush(output->stream) == 0))
        return;
    say("the trace stopped early: cannot write %s: %s. What was written is kept; trace elsewhere "
        "with -o.",
        output->path, strerror(errno));
    output_leave_as_is(output);
    files->failed = true;
}

void trace_files_end(struct trace_files *files, size_t stream)
{
    if (!files->path || !files->outputs[stream].stream)
        return;
    int error = output_commit(&files->outputs[stream], NULL);
    if (error)
        say("cannot save %s: %s. Trace elsewhere with -o.", files->path, strerror(-error));
    files->failed |= error != 0;
    files->saved += !error;
}

void trace_files_close(struct trace_files *files)
{
    if (files->outputs && files->outputs->stream)
        output_discard(files->outputs);
    if (files->saved > 1)
        say("saved %s for the first process, and %.*s.PID" NETTRACE_EXTENSION
            " for each of %zu more",
            files->path, stem_size(files->path), files->path, files->saved - 1);
    else if (files->saved && files->is_regular)
        say("saved %s. To read it: corscope report %s, or corscope events %s", files->path,
            files->path, files->path);
    arrfree(files->outputs);
}
