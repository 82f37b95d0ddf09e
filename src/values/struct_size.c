/* Layouts: ECMA-335 II.10.7, II.22.8 and II.23.1.15. */
#include "values/struct_size.h"

#define TABLE_OF_LAYOUTS ((enum metadata_table)0x0f)

enum { PACKING = 0, SIZE = 1, PARENT = 2, NOT_AUTOMATIC = 0x18, WORD = 8 };

struct extent {
    uint32_t size;
    uint32_t alignment;
};

static uint32_t stated(const struct shape *shape, unsigned column)
{
    uint32_t row =
        metadata_find_row(shape->metadata, TABLE_OF_LAYOUTS, PARENT, token_row(shape->token), 0);
    return metadata_cell(shape->metadata, TABLE_OF_LAYOUTS, row, column);
}

uint32_t struct_stated_size(const struct shape *shape)
{
    return stated(shape, SIZE);
}

static uint32_t larger(uint32_t a, uint32_t b)
{
    return a > b ? a : b;
}

static uint32_t rounded(uint32_t size, uint32_t unit)
{
    return (size + unit - 1) / unit * unit;
}

static struct extent extent_of(struct value_type type)
{
    const struct shape *shape = type.shape;
    if (type.element != ELEMENT_TYPE_VALUETYPE)
        return (struct extent){value_type_size(type), value_type_size(type)};
    struct extent all = {1, 1};
    for (uint32_t i = 0; i < shape->field_count; i++) {
        struct extent field = extent_of(shape->fields[i].type);
        if (!field.size)
            return field;
        all.size = larger(all.size, shape->fields[i].offset + field.size);
        all.alignment = larger(all.alignment, field.alignment);
    }
    if (shape->form == FORM_INLINE)
        all.size = shape->length * shape->stride;
    uint32_t packing = stated(shape, PACKING);
    all.alignment = packing && packing < all.alignment ? packing : all.alignment;
    /* The runtime rounds a small struct whose layout is up to it to a power of two. */
    bool is_automatic = !(
        metadata_cell(shape->metadata, TABLE_TYPE_DEF, token_row(shape->token), 0) & NOT_AUTOMATIC);
    while (is_automatic && all.size <= WORD && all.alignment < all.size)
        all.alignment *= 2;
    all.size = stated(shape, SIZE)     ? larger(all.size, stated(shape, SIZE))
               : all.alignment == WORD ? shape->size
                                       : rounded(all.size, all.alignment);
    return rounded(all.size, WORD) == shape->size ? all : (struct extent){0};
}

uint32_t value_type_stride(struct value_type type)
{
    return type.element == ELEMENT_TYPE_VALUETYPE && type.shape->size_is_rounded
               ? extent_of(type).size
               : value_type_size(type);
}
