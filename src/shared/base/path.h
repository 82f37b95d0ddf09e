/* Splits a file's path into its folder, name and extension, without allocating. */
#ifndef CORSCOPE_SHARED_BASE_PATH_H
#define CORSCOPE_SHARED_BASE_PATH_H

#include "shared/base/cursor.h"

/* The last component. Paths inside PDBs and assemblies may come from Windows. */
static inline const char *path_base(const char *path)
{
    const char *base = path;
    for (; *path; path++) {
        if (*path == '/' || *path == '\\')
            base = path + 1;
    }
    return base;
}

/* Everything before the last component, including the final slash. */
static inline struct span path_folder(const char *path)
{
    const char *slash = strrchr(path, '/');
    return (struct span){(const uint8_t *)path, slash ? (size_t)(slash + 1 - path) : 0};
}

/* The extension with its dot, or the empty string at the end of the path. */
static inline const char *path_extension(const char *path)
{
    const char *base = path_base(path);
    const char *dot = strrchr(base, '.');
    return dot ? dot : base + strlen(base);
}

#endif
