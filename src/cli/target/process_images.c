#include "cli/target/process_images.h"

#include "cli/support/file.h"
#include "cli/support/memory.h"
#include "shared/base/path.h"
#include "shared/image/members.h"

#include <unistd.h>

/* A copy starts at a page, and every page size is a multiple of COPY_ALIGNMENT. */
enum { BUNDLE_ALIGNMENT = 16, COPY_ALIGNMENT = 4096, MAX_COPY_SIZE = 256 << 20 };
enum { MAX_SECTIONS = 6, MODULE_WORDS = 128 };

struct image_file {
    struct span content;
    struct process_image **images; /* many, in a single-file app */
};

static struct process_image *open_image(struct span bytes, enum pe_layout layout, const char *path)
{
    struct pe pe;
    if (!pe_open(&pe, bytes, layout))
        return NULL;
    struct process_image *image = xcalloc(1, sizeof(*image));
    image->pe = pe;
    metadata_open(&image->metadata, pe_metadata(&pe));
    struct span name = metadata_assembly_name(&image->metadata);
    image->path = path ? xstrdup(path) : xformat("%.*s", (int)name.size, name.data);
    return image;
}

static void free_image(struct process_image *image)
{
    ready_to_run_close(&image->code);
    free(image->path);
    free(image);
}

static const struct image_file *open_file(struct process_images *images, const char *path)
{
    struct image_file *file = idmap_get_pointer(&images->files, (uintptr_t)path);
    if (file)
        return file;
    file = xcalloc(1, sizeof(*file));
    must(idmap_put_pointer(&images->files, (uintptr_t)path, file));
    if (strstr(path_base(path), ".so") && !strstr(path_base(path), ".dll"))
        return file;
    file->content = process_memory_map_file(images->memory, path);
    char *own_path = xstrdup(path);
    char *mark = strstr(own_path, " (deleted)");
    if (mark)
        *mark = 0;
    struct process_image *image = open_image(file->content, PE_FLAT, own_path);
    free(own_path);
    if (image)
        arrput(file->images, image);
    bool is_program = span_starts_with(file->content, "\177ELF");
    for (size_t offset = 0; is_program && offset < file->content.size; offset += BUNDLE_ALIGNMENT) {
        if (file->content.data[offset] == 'M' &&
            (image = open_image(span_from(file->content, offset), PE_FLAT, NULL)))
            arrput(file->images, image);
    }
    return file;
}

static bool is_named_at(const struct process_image *image, const uint8_t *place)
{
    struct span name = metadata_assembly_name(&image->metadata);
    return name.size && name.data == place;
}

static const struct process_image *file_named_at(struct process_images *images, uint64_t address)
{
    const struct mapped_range *range = process_memory_find(images->memory, address);
    if (!range || !range->file)
        return NULL;
    const struct image_file *file = open_file(images, range->file);
    struct span place = span_from(file->content, range->offset + address - range->start);
    for (size_t i = 0; i < arrlenu(file->images); i++) {
        if (is_named_at(file->images[i], place.data))
            return file->images[i];
    }
    return NULL;
}

/* Returns NULL unless an image starts there. We copy all of it, since the process may unload it. */
static struct process_image *copy_at(struct process_images *images, uint64_t start,
                                     enum pe_layout layout)
{
    struct process_image *image = idmap_get_pointer(&images->copies, start);
    uint8_t page[COPY_ALIGNMENT];
    struct pe pe;
    if (image || !process_memory_read(images->memory, start, page, sizeof(page)) ||
        !pe_open(&pe, (struct span){page, sizeof(page)}, layout) || pe.mapped_size > MAX_COPY_SIZE)
        return image;
    uint64_t left = process_memory_find(images->memory, start)->end - start;
    size_t size = layout == PE_FLAT && left < pe.mapped_size ? left : pe.mapped_size;
    uint8_t *copy = xcalloc(size + sizeof(page), 1);
    for (size_t done = 0; done < size; done += sizeof(page))
        process_memory_read(images->memory, start + done, copy + done, sizeof(page));
    if (!(image = open_image((struct span){copy, size}, layout, NULL))) {
        free(copy);
        return NULL;
    }
    image->start = start;
    must(idmap_put_pointer(&images->copies, start, image));
    return image;
}

/*
 * Finds the image without a file that contains an address. An assembly that was loaded from bytes
 * has its file layout, in writable memory. A ReadyToRun assembly from a compressed single-file app
 * has one range for each section, after a read-only page that holds its header.
 */
static struct process_image *copy_holding(struct process_images *images, uint64_t address)
{
    const struct mapped_range *range = process_memory_find(images->memory, address);
    if (!range || range->file || range->is_in_memfd)
        return NULL;
    struct process_image *image = NULL;
    if (range->is_writable) {
        for (uint64_t start = address - address % COPY_ALIGNMENT;
             !image && start >= range->start && address - start < MAX_COPY_SIZE;
             start -= COPY_ALIGNMENT)
            image = copy_at(images, start, PE_FLAT);
    } else {
        for (int back = 0; !image && back < MAX_SECTIONS && range > images->memory->ranges;
             back++) {
            if (!(--range)->is_writable)
                image = copy_at(images, range->end - (uint64_t)sysconf(_SC_PAGESIZE), PE_MAPPED);
        }
    }
    return image && address - image->start < image->pe.image.size ? image : NULL;
}

static const struct process_image *copy_named_at(struct process_images *images, uint64_t address)
{
    /* A name in the metadata follows the NUL of the previous one, which rules out most pointers. */
    uint8_t bytes[3];
    if (!process_memory_read(images->memory, address - 1, bytes, sizeof(bytes)) || bytes[0] ||
        bytes[1] <= ' ' || (bytes[2] && bytes[2] < ' '))
        return NULL;
    const struct process_image *image = copy_holding(images, address);
    return image && is_named_at(image, image->pe.image.data + (address - image->start)) ? image
                                                                                        : NULL;
}

/*
 * The layout of the runtime's Module differs by version, but one of its words always points to the
 * assembly's name in the metadata. So we try each word.
 */
const struct process_image *process_images_of_module(struct process_images *images, uint64_t module)
{
    static const struct process_image none;
    const struct process_image *image = idmap_get_pointer(&images->modules, module);
    for (size_t i = 0; module && !image && i < (size_t)2 * MODULE_WORDS; i++) {
        uint64_t word = process_memory_number(
            images->memory, module + i % MODULE_WORDS * sizeof(word), sizeof(word));
        image = (i < MODULE_WORDS ? file_named_at : copy_named_at)(images, word);
    }
    must(!module || idmap_put_pointer(&images->modules, module, image ? image : &none));
    return image == &none ? NULL : image;
}

static bool has_name(const struct process_image *image, struct span name)
{
    return image && span_equal(metadata_assembly_name(&image->metadata), name);
}

static const struct process_image *find_in(const struct image_file *file, struct span name)
{
    for (size_t i = 0; file && i < arrlenu(file->images); i++) {
        if (has_name(file->images[i], name))
            return file->images[i];
    }
    return NULL;
}

static const struct process_image *find_assembly(struct process_images *images,
                                                 const struct image_file *user, struct span name)
{
    const struct process_memory *memory = images->memory;
    const struct process_image *image = find_in(user, name);
    char *wanted = xformat("/%.*s.dll", (int)name.size, name.data);
    for (size_t i = 0; !image && i < shlenu(memory->paths); i++) {
        const char *path = memory->paths[i].key;
        image = strstr(path, wanted) ? find_in(open_file(images, path), name) : NULL;
    }
    free(wanted);
    for (size_t i = 0; !image && i < arrlenu(memory->ranges); i++) {
        image =
            memory->ranges[i].is_executable ? copy_holding(images, memory->ranges[i].start) : NULL;
        image = has_name(image, name) ? image : NULL;
    }
    return image;
}

struct method_body process_images_find_method(struct process_images *images, uint64_t address)
{
    const struct mapped_range *range = process_memory_find(images->memory, address);
    const struct image_file *file = range && range->file ? open_file(images, range->file) : NULL;
    struct process_image *image =
        range && !range->is_writable ? copy_holding(images, address) : NULL;
    uint32_t relative = image ? (uint32_t)(address - image->start) : 0;
    for (size_t i = 0; file && !relative && i < arrlenu(file->images); i++) {
        image = file->images[i];
        relative = pe_address_of(
            &image->pe, span_from(file->content, range->offset + address - range->start).data);
    }
    if (!relative)
        return (struct method_body){0};
    if (!image->is_code_read)
        ready_to_run_open(&image->code, &image->pe);
    image->is_code_read = true;
    struct precompiled_method method = ready_to_run_find(&image->code, relative);
    const struct process_image *owner =
        method.assembly.size ? find_assembly(images, file, method.assembly) : image;
    bool is_known = owner && metadata_method_name(&owner->metadata, method.token).size;
    return (struct method_body){address - (relative - method.address), method.size, method.token,
                                is_known ? owner : NULL};
}

void process_images_free(struct process_images *images)
{
    for (size_t slot = 0; slot < images->files.capacity; slot++) {
        struct image_file *file = (struct image_file *)(uintptr_t)images->files.slots[slot].value;
        if (!file)
            continue;
        for (size_t i = 0; i < arrlenu(file->images); i++)
            free_image(file->images[i]);
        arrfree(file->images);
        file_unmap(file->content);
    }
    for (size_t slot = 0; slot < images->copies.capacity; slot++) {
        struct process_image *image =
            (struct process_image *)(uintptr_t)images->copies.slots[slot].value;
        if (!image)
            continue;
        free((void *)image->pe.image.data);
        free_image(image);
    }
    idmap_free(&images->copies);
    idmap_free_with_values(&images->files);
    idmap_free(&images->modules);
}
