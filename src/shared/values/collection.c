#include "shared/values/collection.h"

#include "shared/values/walk.h"

enum collection_kind collection_kind_of(struct value value)
{
    const struct type_layout *layout = value.type.layout;
    if (layout->form == FORM_COLLECTION)
        return layout->collection->kind;
    return layout->form == FORM_STRING ||
                   (layout->form == FORM_SPAN && layout->element.element == ELEMENT_TYPE_CHAR)
               ? KIND_TEXT
               : KIND_LIST;
}

static struct walk walk_of(struct entry_reader *reader, struct value value)
{
    return (struct walk){.reader = reader,
                         .wanted = collection_kind_of(value) == KIND_MAP ? WANT_PAIRS : WANT_ITEMS,
                         .limit = UINT64_MAX};
}

enum walk_end collection_visit(struct entry_reader *reader, struct value value, uint64_t first,
                               uint64_t most)
{
    struct walk walk = walk_of(reader, value);
    walk.to_skip = first;
    walk.limit = most;
    walk_take_all(&walk, value, 0);
    return walk.end;
}

enum walk_end collection_count(struct entry_reader *reader, struct value value, uint64_t *count)
{
    struct walk walk = walk_of(reader, value);
    walk.is_counting = true;
    walk_take_all(&walk, value, 0);
    *count = walk.taken;
    return walk.end;
}

struct text_reader {
    struct entry_reader reader;
    struct buffer *units;
};

static bool add_unit(struct entry_reader *reader, const struct entry *entry)
{
    struct buffer *units = ((struct text_reader *)reader)->units;
    if (entry->value.type.element == ELEMENT_TYPE_CHAR)
        buffer_add(units, entry->value.at, sizeof(uint16_t));
    else
        units->failed = true;
    return !units->failed;
}

enum walk_end collection_copy_text(struct entry_reader *reader, struct value value, uint64_t most,
                                   struct buffer *units)
{
    struct text_reader text = {{reader->source, reader->steps_left, add_unit}, units};
    enum walk_end end = collection_visit(&text.reader, value, 0, most);
    reader->steps_left = text.reader.steps_left;
    return units->failed ? WALK_NOT_READABLE : end;
}
