/* Lists the files that the user's paths and folders name, and when each was recorded. */
#ifndef CORSCOPE_CLI_INPUT_FILE_LIST_H
#define CORSCOPE_CLI_INPUT_FILE_LIST_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Times are Unix times, in ns. */
struct file_list {
    struct listed_file {
        char *path;
        uint64_t start;
        uint64_t end;
        bool is_from_folder;
    } * files; /* an stb_ds array, sorted by start, without duplicates */
    uint64_t end;
    size_t unreadable; /* how many files in folders could not be read, and were skipped */
};

/*
 * `paths` is an stb_ds array. Prints an error if it fails or finds no file. Free the list either
 * way.
 */
bool file_list_make(struct file_list *list, const char *const *paths);
void file_list_free(struct file_list *list);

bool path_is_folder(const char *path);
bool path_names_recording_or_trace(const char *path);

#endif
