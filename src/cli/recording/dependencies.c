#include "cli/recording/dependencies.h"

#include "cli/support/file.h"
#include "cli/support/file_system.h"
#include "cli/support/memory.h"
#include "shared/base/path.h"

#include <dirent.h>
#include <fcntl.h>
#include <jansson.h>
#include <unistd.h>

static void add_assets(struct dependencies *dependencies, const char *place, json_t *assets,
                       enum module_origin origin)
{
    const char *path;
    json_t *details;
    json_object_foreach(assets, path, details)
    {
        char *key = xformat("%s%s", place, path_base(path));
        /* One application's project can be a package to another in the same folder. */
        if (shget(dependencies->entries, key) != ORIGIN_PROJECT)
            shput(dependencies->entries, key, origin);
        free(key);
    }
}

/* A DLL that was referred to directly has the type `reference`, and may be anybody's. */
static enum module_origin origin_of_library(const json_t *library)
{
    const char *type = json_string_value(json_object_get(library, "type"));
    return !type || strcmp(type, "reference") == 0 ? ORIGIN_UNKNOWN
           : strcmp(type, "project") == 0          ? ORIGIN_PROJECT
                                                   : ORIGIN_PACKAGE;
}

/* Returns the length of the string, the comment or else the one byte that the text starts with. */
static size_t token_size(struct span text, bool *is_comment)
{
    const char *end = span_starts_with(text, "//")   ? "\n"
                      : span_starts_with(text, "/*") ? "*/"
                                                     : NULL;
    *is_comment = end;
    size_t size = end ? 2 : 1;
    end = *text.data == '"' ? "\"" : end;
    while (end && size < text.size && !span_starts_with(span_from(text, size), end))
        size += !*is_comment && text.data[size] == '\\' ? 2 : 1;
    size += end ? strlen(end) : 0;
    return size < text.size ? size : text.size;
}

/* The runtime's host accepts comments and a byte order mark, which JSON and Jansson do not. */
static json_t *parse_manifest(struct span text)
{
    struct buffer plain = {0};
    text = span_from(text, span_starts_with(text, "\xef\xbb\xbf") ? 3 : 0);
    for (size_t size; text.size; text = span_from(text, size)) {
        bool is_comment;
        size = token_size(text, &is_comment);
        buffer_add(&plain, text.data, is_comment ? 0 : size);
    }
    json_t *manifest = json_loads(buffer_text(&plain), 0, NULL);
    buffer_free(&plain);
    return manifest;
}

static void add_manifest(struct dependencies *dependencies, const char *place, struct span text)
{
    static const char *const groups[] = {"runtime", "runtimeTargets", "native"};
    json_t *manifest = parse_manifest(text);
    const char *name;
    json_t *target;
    json_object_foreach(json_object_get(manifest, "targets"), name, target)
    {
        const char *library;
        json_t *files;
        json_object_foreach(target, library, files)
        {
            enum module_origin origin =
                origin_of_library(json_object_get(json_object_get(manifest, "libraries"), library));
            for (size_t i = 0; i < COUNT_OF(groups); i++)
                add_assets(dependencies, place, json_object_get(files, groups[i]), origin);
        }
    }
    json_decref(manifest);
}

static void add_folder(struct dependencies *dependencies, int root, const char *folder)
{
    int fd = file_open_in(root, folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    DIR *listing = fd < 0 ? NULL : fdopendir(fd);
    if (!listing) {
        if (fd >= 0)
            close(fd);
        return;
    }
    for (const struct dirent *entry; (entry = readdir(listing));) {
        if (!span_ends_with(span_of_string(entry->d_name), ".deps.json"))
            continue;
        char *path = xformat("%s%s", folder, entry->d_name);
        struct span text;
        if (file_map(root, path, &text) == 0)
            add_manifest(dependencies, folder, text);
        file_unmap(text);
        free(path);
    }
    closedir(listing);
}

/*
 * A single-file app's host has this signature, and before it the offset of the bundle's header.
 * That has two version numbers, a count, an id, and then the offset and size of the deps.json.
 */
static struct span manifest_in_bundle(struct span file)
{
    static const uint8_t signature[] = {0x8b, 0x12, 0x02, 0xb9, 0x6a, 0x61, 0x20, 0x38,
                                        0x72, 0x7b, 0x93, 0x02, 0x14, 0xd7, 0xa0, 0x32};
    const uint8_t *found =
        file.size ? memmem(file.data, file.size, signature, sizeof(signature)) : NULL;
    if (!found)
        return (struct span){0};
    struct cursor c = cursor_at(file, (size_t)(found - file.data) - sizeof(uint64_t));
    uint64_t header = cursor_u64(&c);
    c = cursor_at(file, header + 3 * sizeof(uint32_t));
    cursor_block(&c);
    uint64_t offset = cursor_u64(&c);
    return header ? span_slice(file, offset, cursor_u64(&c)) : (struct span){0};
}

static void add_bundle(struct dependencies *dependencies, int root, const char *executable)
{
    struct span file;
    if (file_map(root, executable, &file) == 0)
        add_manifest(dependencies, executable, manifest_in_bundle(file));
    file_unmap(file);
}

static enum module_origin look_up(struct dependencies *dependencies, int root, const char *place,
                                  const char *assembly)
{
    if (shgeti(dependencies->entries, place) < 0) {
        shput(dependencies->entries, place, ORIGIN_UNKNOWN);
        if (span_ends_with(span_of_string(place), "/"))
            add_folder(dependencies, root, place);
        else
            add_bundle(dependencies, root, place);
    }
    char *key = xformat("%s%s", place, path_base(assembly));
    enum module_origin origin = shget(dependencies->entries, key);
    free(key);
    return origin;
}

enum module_origin dependencies_origin_of(struct dependencies *dependencies, int root,
                                          const char *assembly, const char *executable)
{
    if (!dependencies->entries)
        sh_new_arena(dependencies->entries);
    enum module_origin origin = ORIGIN_UNKNOWN;
    if (*assembly == '/') {
        /* A package's assembly for one platform lies below the application's folder. */
        const char *below = strstr(assembly, "/runtimes/");
        size_t length = below ? (size_t)(below + 1 - assembly) : path_folder(assembly).size;
        char *folder = xformat("%.*s", (int)length, assembly);
        origin = look_up(dependencies, root, folder, assembly);
        free(folder);
    }
    return origin || !*executable ? origin : look_up(dependencies, root, executable, assembly);
}

void dependencies_free(struct dependencies *dependencies)
{
    shfree(dependencies->entries);
}
