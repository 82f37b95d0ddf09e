/* Method and local signatures. ECMA-335 II.23.2. */
#ifndef CORSCOPE_SHARED_IMAGE_SIGNATURE_H
#define CORSCOPE_SHARED_IMAGE_SIGNATURE_H

#include "shared/base/buffer.h"
#include "shared/image/metadata.h"

#include <corscope/metadata_types.h>

enum { SIGNATURE_OF_LOCALS = 7 };

struct method_signature {
    bool has_this;
    struct span result; /* empty for void */
    uint32_t parameter_count;
    struct span parameters;
};

bool signature_read(struct span blob, struct method_signature *signature);

/* As in C#, without namespaces: `(int,List<string>,ref Guid)`. Generic parameters are T.
 */
void signature_spell_parameters(const struct metadata *metadata,
                                const struct method_signature *signature, struct buffer *out);

void signature_spell_type(const struct metadata *metadata, struct span type, struct buffer *out);

/* Takes the spaces out of that form, or brings a list that a user typed into the same. */
void signature_normalise(const char *parameters, struct buffer *out);

bool signature_read_locals(struct span blob, uint32_t *count, struct span *types);

/* The name in System of a type that has an element of its own, or NULL. */
const char *signature_type_name(CorElementType element);

/* Takes one from a list of parameters, locals or generic arguments. */
struct span signature_take_type(struct cursor *c);

/* The outermost part of a type, past any modifiers and `ref`. */
struct type_reading {
    struct span plain; /* the type without those */
    bool by_reference;
    CorElementType element; /* of a generic one, whether it is a class or a value type */
    uint32_t token;
    bool is_generic;
    uint32_t number; /* of its arguments; or of a generic parameter, which one it is */
    struct span arguments;
};

struct type_reading signature_look_at(struct span type);

void signature_add_unsigned(struct buffer *out, uint32_t value);
void signature_add_type(struct buffer *out, CorElementType element, uint32_t token);

#endif
