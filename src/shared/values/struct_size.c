/* Layouts: ECMA-335 II.10.7, II.22.8 and II.23.1.15. */
#include "shared/values/struct_size.h"

#define TABLE_OF_LAYOUTS ((enum metadata_table)0x0f)

enum { PACKING = 0, SIZE = 1, PARENT = 2, NOT_AUTOMATIC = 0x18, WORD = 8 };

struct extent {
    uint32_t size;
    uint32_t alignment;
};

static uint32_t stated(const struct type_layout *layout, unsigned column)
{
    uint32_t row =
        metadata_find_row(layout->metadata, TABLE_OF_LAYOUTS, PARENT, token_row(layout->token), 0);
    return metadata_cell(layout->metadata, TABLE_OF_LAYOUTS, row, column);
}

uint32_t struct_stated_size(const struct type_layout *layout)
{
    return stated(layout, SIZE);
}

static uint32_t larger(uint32_t a, uint32_t b)
{
    return a > b ? a : b;
}

static uint32_t rounded(uint32_t size, uint32_t unit)
{
    return (size + unit - 1) / unit * unit;
}

static struct extent in_sequence(const struct type_layout *layout, struct extent fields)
{
    uint32_t packing = stated(layout, PACKING);
    uint32_t alignment = packing && packing < fields.alignment ? packing : fields.alignment;
    uint32_t size = stated(layout, SIZE);
    return (struct extent){size ? larger(fields.size, size) : rounded(fields.size, alignment),
                           alignment};
}

/*
 * With automatic layout, the runtime rounds a small struct up to a power of two. It rounds a larger
 * one up to whole words if any field is not itself a struct.
 */
static struct extent automatic(struct extent fields, bool has_number)
{
    uint32_t alignment = fields.size > WORD && has_number ? WORD : fields.alignment;
    while (fields.size <= WORD && alignment < fields.size)
        alignment *= 2;
    return (struct extent){rounded(fields.size, alignment), alignment};
}

static struct extent extent_of(struct value_type type)
{
    const struct type_layout *layout = type.layout;
    if (type.element != ELEMENT_TYPE_VALUETYPE)
        return (struct extent){value_type_size(type), value_type_size(type)};
    struct extent all = {1, 1};
    bool has_number = false;
    for (uint32_t i = 0; i < layout->field_count; i++) {
        struct extent field = extent_of(layout->fields[i].type);
        if (!field.size)
            return field;
        has_number |= layout->fields[i].type.element != ELEMENT_TYPE_VALUETYPE;
        all.size = larger(all.size, layout->fields[i].offset + field.size);
        all.alignment = larger(all.alignment, field.alignment);
    }
    if (layout->form == FORM_INLINE)
        all.size = layout->length * layout->stride;
    uint32_t flags = metadata_cell(layout->metadata, TABLE_TYPE_DEF, token_row(layout->token), 0);
    all = flags & NOT_AUTOMATIC ? in_sequence(layout, all) : automatic(all, has_number);
    /* Some vectors and numbers are aligned to more than a word, as the runtime's size shows. */
    all.size = all.alignment == WORD && !stated(layout, SIZE) ? layout->size : all.size;
    return rounded(all.size, WORD) == layout->size ? all : (struct extent){0};
}

uint32_t value_type_stride(struct value_type type)
{
    return type.element == ELEMENT_TYPE_VALUETYPE && type.layout->size_is_rounded
               ? extent_of(type).size
               : value_type_size(type);
}
