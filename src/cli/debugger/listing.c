#include "cli/debugger/listing.h"

#include "cli/debugger/link.h"
#include "cli/support/file.h"
#include "cli/support/memory.h"
#include "cli/support/text.h"
#include "shared/base/path.h"

#include <sha1.h>
#include <sha2.h>

static char **folders;

/* A cache of the file that was requested last. */
static struct {
    char *path;
    struct buffer hash;
    char *text; /* NULL if it was not found */
} file;

void listing_add_folder(const char *folder)
{
    arrput(folders, xstrdup(folder));
    buffer_free(&file.hash);
}

static bool has_hash(struct span bytes, struct span hash)
{
    uint8_t digest[SHA256_DIGEST_LENGTH];
    if (hash.size == SHA256_DIGEST_LENGTH) {
        SHA2_CTX context;
        SHA256Init(&context);
        SHA256Update(&context, bytes.data, bytes.size);
        SHA256Final(digest, &context);
    } else if (hash.size == SHA1_DIGEST_LENGTH) {
        SHA1_CTX context;
        SHA1Init(&context);
        SHA1Update(&context, bytes.data, bytes.size);
        SHA1Final(digest, &context);
    } else {
        return true;
    }
    return memcmp(digest, hash.data, hash.size) == 0;
}

/* Also tries both line endings, since a checkout may have converted them. */
static bool is_as_built(struct span bytes, struct span hash)
{
    bool is_same = has_hash(bytes, hash);
    for (int with_return = 0; with_return < 2 && !is_same; with_return++) {
        struct buffer changed = {0};
        for (size_t i = 0; i < bytes.size; i++) {
            if (bytes.data[i] == '\n' && with_return)
                buffer_add_byte(&changed, '\r');
            if (bytes.data[i] != '\r')
                buffer_add_byte(&changed, bytes.data[i]);
        }
        is_same = has_hash(buffer_span(&changed), hash);
        buffer_free(&changed);
    }
    return is_same;
}

static char *decode(struct span bytes)
{
    bool is_swapped = span_starts_with(bytes, "\xfe\xff");
    if (!is_swapped && !span_starts_with(bytes, "\xff\xfe"))
        return text_from_bytes(span_from(bytes, span_starts_with(bytes, "\xef\xbb\xbf") ? 3 : 0));
    uint16_t *units = xcalloc(bytes.size / 2, sizeof(*units));
    for (size_t i = 1; i < bytes.size / 2; i++)
        units[i - 1] =
            (uint16_t)(bytes.data[2 * i + is_swapped] | bytes.data[2 * i + !is_swapped] << 8);
    struct buffer text = {0};
    buffer_add_utf16(&text, units, bytes.size / 2);
    free(units);
    return buffer_take(&text);
}

/*
 * Keeps the first file that we find, unless a later one matches the PDB's hash. Returns whether
 * this one matches.
 */
static bool try_path(const char *folder, const char *rest)
{
    char *path = xformat("%s%s%s", folder, *folder ? "/" : "", rest);
    struct span bytes = {0};
    bool is_found = file_map(-1, path, &bytes) == 0;
    bool is_right = is_found && is_as_built(bytes, buffer_span(&file.hash));
    if (is_right || (is_found && !file.text)) {
        free(file.text);
        file.text = decode(bytes);
    }
    file_unmap(bytes);
    free(path);
    return is_right;
}

static void load(const struct metadata *pdb, uint32_t document)
{
    struct buffer name = {0};
    pdb_document_name(pdb, document, &name);
    char *path = buffer_take(&name);
    for (char *at = path; (at = strchr(at, '\\'));)
        *at = '/';
    struct span hash = pdb_document_hash(pdb, document);
    bool is_loaded =
        file.path && strcmp(path, file.path) == 0 && span_equal(hash, buffer_span(&file.hash));
    free(file.path);
    file.path = path;
    if (is_loaded)
        return;
    free(file.text);
    file.text = NULL;
    buffer_truncate(&file.hash, 0);
    buffer_add_span(&file.hash, hash);
    bool is_right = try_path("", path);
    for (size_t i = 0; i <= arrlenu(folders) && !is_right; i++) {
        for (const char *rest = path; rest && !is_right; rest = strchr(rest + 1, '/'))
            is_right = try_path(i < arrlenu(folders) ? folders[i] : ".", rest);
    }
    if (file.text && !is_right)
        tell_note("%s has changed since it was built, so the text of its lines may be wrong. "
                  "`directory FOLDER` looks for it elsewhere.",
                  path_base(path));
}

static void print_line(uint32_t number, const char *text, size_t size)
{
    enum { TAB_WIDTH = 4 };
    struct buffer line = {0};
    for (size_t i = 0; i < size; i++) {
        if (text[i] == '\t')
            buffer_add(&line, "    ", TAB_WIDTH - line.size % TAB_WIDTH);
        else
            buffer_add(&line, text + i, 1);
    }
    tell("%-*u%s", size ? 8 : 0, number, buffer_text(&line));
    buffer_free(&line);
}

/* Returns the size of the line break at `text`, by C#'s definition, or zero. */
static size_t break_at(const char *text)
{
    static const char *const breaks[] = {"\r\n",     "\n",           "\r",
                                         "\xc2\x85", "\xe2\x80\xa8", "\xe2\x80\xa9"};
    for (size_t i = 0; i < COUNT_OF(breaks); i++) {
        if (*text == *breaks[i] && strncmp(text, breaks[i], strlen(breaks[i])) == 0)
            return strlen(breaks[i]);
    }
    return 0;
}

uint32_t listing_print(const struct assembly *assembly, uint32_t document, uint32_t first,
                       uint32_t count, bool explain)
{
    load(&assembly->pdb.tables, document);
    uint32_t printed = 0;
    uint32_t number = 0;
    for (const char *text = file.text; text && *text && printed < count;) {
        size_t size = 0;
        while (text[size] && !break_at(text + size))
            size++;
        if (++number >= first) {
            print_line(number, text, size);
            printed++;
        }
        text += size + break_at(text + size);
    }
    if (explain && !file.text)
        tell_note("cannot find %s. Name the folder of the sources: directory FOLDER.", file.path);
    else if (explain && !printed)
        tell_note("%s has only %u lines.", path_base(file.path), number);
    return printed;
}
