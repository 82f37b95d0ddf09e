#include "shared/image/callee.h"

#include "shared/image/members.h"

/* The coded indexes are those of ECMA-335 II.24.2.6. */
static struct callee referenced(const struct metadata *metadata, uint32_t token)
{
    enum { CLASS, SIGNATURE_COLUMN = 2, TAG_BITS = 3 };
    enum { TYPE_DEF, TYPE_REF, TYPE_SPEC = 4 };
    uint32_t parent = metadata_cell(metadata, TABLE_MEMBER_REF, token_row(token), CLASS);
    uint32_t row = parent >> TAG_BITS;
    uint32_t tag = parent - (row << TAG_BITS);
    struct type_header type = {.token = tag == TYPE_DEF   ? TABLE_TYPE_DEF << 24 | row
                                        : tag == TYPE_REF ? TABLE_TYPE_REF << 24 | row
                                                          : 0};
    if (tag == TYPE_SPEC)
        type = signature_peek_type(metadata_blob_at(metadata, TABLE_TYPE_SPEC, row, 0));
    return (struct callee){
        token, metadata_member_name(metadata, token),
        metadata_blob_at(metadata, TABLE_MEMBER_REF, token_row(token), SIGNATURE_COLUMN),
        metadata_any_type(metadata, type.token), type.arguments};
}

struct callee callee_of(const struct metadata *metadata, uint32_t token)
{
    token = metadata_uninstantiated(metadata, token);
    if (token >> 24 == TABLE_MEMBER_REF)
        return referenced(metadata, token);
    return (struct callee){.token = token,
                           .name = metadata_method_name(metadata, token),
                           .signature = metadata_signature(metadata, token),
                           .type = metadata_type(metadata, metadata_method_owner(metadata, token))};
}

bool callee_starts_fsharp_task(const struct callee *callee)
{
    return span_starts_with(callee->name, "Run") &&
           (metadata_type_is(callee->type, "Microsoft.FSharp.Control", "TaskBuilder") ||
            metadata_type_is(callee->type, "Microsoft.FSharp.Control", "BackgroundTaskBuilder"));
}
