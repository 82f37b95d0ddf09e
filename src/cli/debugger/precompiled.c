#include "cli/debugger/precompiled.h"

#include "cli/support/file.h"
#include "cli/support/memory.h"
#include "shared/base/path.h"
#include "shared/image/pe.h"

#include <dirent.h>

#define VARIABLE "DOTNET_ReadyToRun"

bool assembly_name_is_framework(struct span assembly_name)
{
    return span_is(assembly_name, "System") || span_starts_with(assembly_name, "System.") ||
           span_starts_with(assembly_name, "Microsoft.") || span_is(assembly_name, "netstandard") ||
           span_is(assembly_name, "mscorlib");
}

static bool has_code(const char *path)
{
    struct span file = {0};
    struct pe pe;
    bool found =
        file_map(-1, path, &file) == 0 && pe_open(&pe, file, PE_FLAT) && pe_is_precompiled(&pe);
    file_unmap(file);
    return found;
}

void precompiled_avoid(char *const *command)
{
    const char *program = command[0];
    for (char *const *word = command; strcmp(path_base(command[0]), "dotnet") == 0 && *word;
         word++) {
        if (strcmp(path_extension(*word), ".dll") == 0 && program == command[0])
            program = *word;
    }
    char *real = realpath(program, NULL);
    struct span folder = path_folder(real ? real : "");
    char *path = xformat("%.*s", (int)folder.size, (const char *)folder.data);
    DIR *files = opendir(path);
    for (const struct dirent *entry; files && (entry = readdir(files));) {
        char *file = xformat("%s%s", path, entry->d_name);
        struct span name = {(const uint8_t *)entry->d_name,
                            (size_t)(path_extension(entry->d_name) - entry->d_name)};
        if (strcmp(path_extension(file), ".dll") == 0 && !assembly_name_is_framework(name) &&
            has_code(file))
            setenv(VARIABLE, "0", true);
        free(file);
    }
    if (files)
        closedir(files);
    free(path);
    free(real);
}

bool precompiled_is_avoided(void)
{
    const char *value = getenv(VARIABLE);
    return value && strcmp(value, "0") == 0;
}
