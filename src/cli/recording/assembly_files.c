#include "cli/recording/assembly_files.h"

#include "cli/support/file.h"
#include "cli/support/memory.h"
#include "shared/naming/runtime_names.h"

struct assembly_file {
    char *path;          /* NULL once it has been read, or has failed to be */
    struct buffer bytes; /* a copy, since a rebuild overwrites the file in place */
    struct metadata *metadata;
};

static void free_file(struct assembly_file *file)
{
    if (!file)
        return;
    free(file->path);
    buffer_free(&file->bytes);
    free(file->metadata);
    free(file);
}

void assembly_files_add(struct assembly_files *files, uint64_t module, const char *path)
{
    struct assembly_file *file = xcalloc(1, sizeof(*file));
    file->path = xstrdup(path);
    free_file(idmap_get_pointer(&files->by_module, module));
    must(idmap_put_pointer(&files->by_module, module, file));
}

static void read_file(struct assembly_file *file)
{
    struct span mapped;
    struct pe image;
    if (file_map(-1, file->path, &mapped) == 0) {
        if (pe_open(&image, mapped, PE_FLAT))
            buffer_add_span(&file->bytes, mapped);
        file_unmap(mapped);
    }
    file->metadata = xcalloc(1, sizeof(*file->metadata));
    if (pe_open(&image, buffer_span(&file->bytes), PE_FLAT))
        metadata_open_image(file->metadata, &image);
    free(file->path);
    file->path = NULL;
}

bool assembly_files_may_help(struct traced_method method)
{
    return strpbrk(method.type, "@$") || strchr(method.name, '@') ||
           strstr(method.name, "_Lambda$") || strstr(method.name, ">b__") ||
           strstr(method.type, ">b__");
}

char *assembly_files_name(const struct assembly_files *files, struct traced_method method)
{
    struct assembly_file *file = idmap_get_pointer(&files->by_module, method.module);
    if (!file || !assembly_files_may_help(method))
        return NULL;
    if (file->path)
        read_file(file);
    struct buffer name = {0};
    bool is_named =
        name_respell_by_origin(file->metadata, method.token, span_of_string(method.type),
                               span_of_string(method.name), &name);
    return is_named ? buffer_take(&name) : NULL;
}

void assembly_files_free(struct assembly_files *files)
{
    for (size_t slot = 0; slot < files->by_module.capacity; slot++)
        free_file((struct assembly_file *)(uintptr_t)files->by_module.slots[slot].value);
    idmap_free(&files->by_module);
}
