#include "cli/recording/elf_symbols.h"

#include "cli/support/file.h"
#include "cli/support/memory.h"
#include "cli/support/self.h"
#include "shared/base/path.h"
#include "shared/image/elf_note.h"

#include <elf.h>

#define DEBUG_FOLDER "/usr/lib/debug"

/* From libsupc++, whose header is C++. */
char *__cxa_demangle(const char *name, char *out, size_t *size, int *status);

struct elf {
    struct span image;
    Elf64_Ehdr header;
};

static bool read_struct(struct span bytes, uint64_t offset, void *out, size_t size)
{
    struct span source = span_slice(bytes, offset, size);
    if (source.data)
        memcpy(out, source.data, size);
    return source.data;
}

static bool elf_open(struct elf *elf, struct span image)
{
    elf->image = image;
    return span_starts_with(image, ELFMAG) &&
           read_struct(image, 0, &elf->header, sizeof(elf->header)) &&
           elf->header.e_ident[EI_CLASS] == ELFCLASS64;
}

/* Returns the section's content. A section that is not there has the type SHT_NULL. */
static struct span read_section(const struct elf *elf, size_t index, Elf64_Shdr *section)
{
    *section = (Elf64_Shdr){0};
    if (index < elf->header.e_shnum)
        read_struct(span_from(elf->image, elf->header.e_shoff), index * sizeof(*section), section,
                    sizeof(*section));
    return span_slice(elf->image, section->sh_offset, section->sh_size);
}

static struct span string_at(struct span strings, uint64_t offset)
{
    struct cursor c = cursor_at(strings, offset);
    return cursor_string(&c);
}

static struct span find_build_id(const struct elf *elf)
{
    struct span id = {0};
    for (size_t i = 0; i < elf->header.e_shnum && id.size == 0; i++) {
        Elf64_Shdr section;
        struct span content = read_section(elf, i, &section);
        if (section.sh_type == SHT_NOTE)
            id = elf_note_build_id(content);
    }
    return id;
}

static struct span find_debug_link(const struct elf *elf)
{
    Elf64_Shdr section;
    struct span names = read_section(elf, elf->header.e_shstrndx, &section);
    for (size_t i = 0; i < elf->header.e_shnum; i++) {
        struct span content = read_section(elf, i, &section);
        if (span_is(string_at(names, section.sh_name), ".gnu_debuglink"))
            return string_at(content, 0);
    }
    return (struct span){0};
}

static void add_table(struct elf_symbols *symbols, struct span table, struct span strings)
{
    Elf64_Sym entry;
    for (size_t offset = 0; read_struct(table, offset, &entry, sizeof(entry));
         offset += sizeof(entry)) {
        struct span name = string_at(strings, entry.st_name);
        if (ELF64_ST_TYPE(entry.st_info) != STT_FUNC || entry.st_shndx == SHN_UNDEF ||
            entry.st_size == 0 || name.size == 0 ||
            (symbols->only_prefix && !span_starts_with(name, symbols->only_prefix)))
            continue;
        arrput(symbols->sorted,
               ((struct elf_symbol){entry.st_value, entry.st_size, symbols->names.size}));
        buffer_add(&symbols->names, name.data, strcspn((const char *)name.data, "@"));
        buffer_add_byte(&symbols->names, 0);
    }
}

/* Sorts by address. Among a function's aliases, `read` goes before `__read` and `__libc_read`. */
static int compare_symbols(const void *a, const void *b, void *names)
{
    const struct elf_symbol *left = a;
    const struct elf_symbol *right = b;
    if (left->address != right->address)
        return COMPARE(left->address, right->address);
    const char *left_name = (const char *)names + left->name;
    const char *right_name = (const char *)names + right->name;
    int order = COMPARE(strspn(left_name, "_"), strspn(right_name, "_"));
    if (!order)
        order = COMPARE(strlen(left_name), strlen(right_name));
    return order ? order : strcmp(left_name, right_name);
}

static void sort_and_drop_aliases(struct elf_symbols *symbols)
{
    struct elf_symbol *all = symbols->sorted;
    if (!all)
        return;
    qsort_r(all, arrlenu(all), sizeof(*all), compare_symbols, symbols->names.data);
    size_t kept = 0;
    for (size_t i = 0; i < arrlenu(all); i++) {
        if (kept == 0 || all[i].address != all[kept - 1].address)
            all[kept++] = all[i];
    }
    arrsetlen(symbols->sorted, kept);
}

struct span elf_build_id(struct span image)
{
    struct elf elf;
    return elf_open(&elf, image) ? find_build_id(&elf) : (struct span){0};
}

bool elf_symbols_add_image(struct elf_symbols *symbols, struct span image, struct span build_id)
{
    struct elf elf;
    if (!elf_open(&elf, image) || (build_id.size && !span_equal(find_build_id(&elf), build_id)))
        return false;
    for (size_t i = 0; i < elf.header.e_shnum; i++) {
        Elf64_Shdr section;
        struct span table = read_section(&elf, i, &section);
        symbols->has_full_table |= section.sh_type == SHT_SYMTAB;
        if (section.sh_type == SHT_SYMTAB || section.sh_type == SHT_DYNSYM)
            add_table(symbols, table, read_section(&elf, section.sh_link, &section));
    }
    sort_and_drop_aliases(symbols);
    return true;
}

/* Empties `path` for the next attempt. */
static bool add_debug_file(struct elf_symbols *symbols, int root, struct buffer *path,
                           struct span build_id)
{
    struct span image;
    bool added = file_map(root, buffer_text(path), &image) == 0 &&
                 elf_symbols_add_image(symbols, image, build_id);
    file_unmap(image);
    buffer_free(path);
    return added;
}

/* Looks where gdb does. `dotnet-symbol` puts the runtime's debug files in one of these places. */
static void add_debug_symbols(struct elf_symbols *symbols, int root, struct span folder,
                              struct span link, struct span build_id)
{
    static const char *const around_folder[][2] = {{"", ""}, {"", ".debug/"}, {DEBUG_FOLDER, ""}};
    struct buffer path = {0};
    buffer_add_text(&path, DEBUG_FOLDER "/.build-id/");
    for (size_t i = 0; i < build_id.size; i++)
        buffer_add_format(&path, i == 1 ? "/%02x" : "%02x", build_id.data[i]);
    buffer_add_text(&path, ".debug");
    bool found = add_debug_file(symbols, root, &path, build_id);
    for (size_t i = 0; !found && link.size && i < COUNT_OF(around_folder); i++) {
        buffer_add_text(&path, around_folder[i][0]);
        buffer_add_span(&path, folder);
        buffer_add_text(&path, around_folder[i][1]);
        buffer_add_span(&path, link);
        found = add_debug_file(symbols, root, &path, build_id);
    }
}

void elf_symbols_load(struct elf_symbols *symbols, int root, const char *path, struct span build_id)
{
    /* The vDSO has no file, but the kernel maps the same one into this process. */
    if (strcmp(path, "linux-vdso.so.1") == 0) {
        /* The vDSO's unprefixed aliases have the same names as the libc functions that call it. */
        symbols->only_prefix = "__vdso_";
        elf_symbols_add_image(symbols, self_vdso(), build_id);
        return;
    }
    struct span image;
    struct span link = {0};
    struct elf elf;
    if (file_map(root, path, &image) == 0 && elf_symbols_add_image(symbols, image, build_id) &&
        elf_open(&elf, image))
        link = find_debug_link(&elf);
    if (build_id.size)
        add_debug_symbols(symbols, root, path_folder(path), link, build_id);
    file_unmap(image);
}

void elf_symbols_free(struct elf_symbols *symbols)
{
    arrfree(symbols->sorted);
    buffer_free(&symbols->names);
}

const struct elf_symbol *elf_symbols_find(const struct elf_symbols *symbols, uint64_t address)
{
    const struct elf_symbol *found = NULL;
    for (size_t low = 0, high = arrlenu(symbols->sorted); low < high;) {
        size_t middle = low + (high - low) / 2;
        if (symbols->sorted[middle].address <= address) {
            found = &symbols->sorted[middle];
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return found && address - found->address < found->size ? found : NULL;
}

char *elf_symbol_name(const struct elf_symbols *symbols, const struct elf_symbol *symbol)
{
    const char *name = buffer_text(&symbols->names) + symbol->name;
    /* Without the prefix check, a C function named `i` would come out as `int`. */
    char *demangled = strncmp(name, "_Z", 2) == 0 ? __cxa_demangle(name, NULL, NULL, NULL) : NULL;
    return demangled ? demangled : xstrdup(name);
}
