/* Reads, prints and builds the signatures of methods and locals: ECMA-335 II.23.2. */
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

/* Prints C# without namespaces: `(int,List<string>,ref Guid)`. Every generic parameter is T. */
void signature_spell_parameters(const struct metadata *metadata,
                                const struct method_signature *signature, struct buffer *out);

void signature_spell_type(const struct metadata *metadata, struct span type, struct buffer *out);

/*
 * Reduces a parameter list, printed by us or typed by a user, to one form that can be compared: no
 * spaces, no namespaces, and keywords for built-in types.
 */
void signature_normalise(const char *parameters, struct buffer *out);

bool signature_read_locals(struct span blob, uint32_t *count, struct span *types);

/* Returns the name in System of a built-in element type, such as `Int32`, or NULL. */
const char *signature_type_name(CorElementType element);

/* Consumes and returns one type from a list of parameters, locals or generic arguments. */
struct span signature_take_type(struct cursor *c);

/* The outermost level of a type's signature, after any modifiers and `ref`. */
struct type_header {
    struct span plain; /* the type without the modifiers and `ref` */
    bool by_reference;
    CorElementType element; /* for a generic instance, CLASS or VALUETYPE */
    uint32_t token;
    bool is_generic;
    uint32_t number; /* a generic instance's argument count, or a generic parameter's index */
    struct span arguments;
};

struct type_header signature_peek_type(struct span type);

void signature_add_unsigned(struct buffer *out, uint32_t value);
void signature_add_type(struct buffer *out, CorElementType element, uint32_t token);

#endif
