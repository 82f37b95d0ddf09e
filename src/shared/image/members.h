/* What an assembly's metadata says of its types' members, and of the types that it refers to. */
#ifndef CORSCOPE_SHARED_IMAGE_MEMBERS_H
#define CORSCOPE_SHARED_IMAGE_MEMBERS_H

#include "shared/image/metadata.h"

/* Everything here is empty or zero for a token that the tables do not have. */

struct span metadata_assembly_name(const struct metadata *metadata);

/* Tokens from `first` up to, but without, `end`. */
struct token_range {
    uint32_t first;
    uint32_t end;
};

struct token_range metadata_fields(const struct metadata *metadata, uint32_t type);
struct token_range metadata_methods(const struct metadata *metadata, uint32_t type);

/* `wanted.enclosing` is a type of this assembly. */
uint32_t metadata_find_type(const struct metadata *metadata, struct metadata_type wanted);
uint32_t metadata_find_field(const struct metadata *metadata, uint32_t type, const char *name);
uint32_t metadata_generic_count(const struct metadata *metadata, uint32_t owner);
bool metadata_type_is_public(const struct metadata *metadata, uint32_t type);

bool metadata_forwards(const struct metadata *metadata, struct metadata_type type);

/* For a TypeDef or a TypeRef. The latter is enclosed by another TypeRef. */
struct metadata_type metadata_any_type(const struct metadata *metadata, uint32_t token);

/* Where a TypeRef is to be looked for. */
uint32_t metadata_reference_scope(const struct metadata *metadata, uint32_t reference);
struct span metadata_scope_name(const struct metadata *metadata, uint32_t scope);

/* From a signature's form of a token. */
uint32_t metadata_type_token(uint32_t coded);

/* The MethodDef or MemberRef behind a MethodSpec. Any other token stays as it is. */
uint32_t metadata_uninstantiated(const struct metadata *metadata, uint32_t method);

/* For a Field, a MethodDef or a MemberRef. */
struct span metadata_member_name(const struct metadata *metadata, uint32_t token);

/* For the same: the type that has it, or zero if that is not of this assembly. */
uint32_t metadata_member_owner(const struct metadata *metadata, uint32_t member);

/* For a Field, a MethodDef or a StandAloneSig. */
struct span metadata_signature(const struct metadata *metadata, uint32_t token);

struct span metadata_constant(const struct metadata *metadata, uint32_t field);

struct metadata_method {
    uint32_t address; /* of its IL; zero if it has none */
    bool is_runtime_async;
};

struct metadata_method metadata_method(const struct metadata *metadata, uint32_t method);

/* Its IL instructions, if the metadata was opened with its image. */
struct span metadata_method_code(const struct metadata *metadata, uint32_t method);

struct metadata_parameter {
    struct span name;
    bool is_in;
    bool is_out;
};

/* They count from one. */
struct metadata_parameter metadata_parameter(const struct metadata *metadata, uint32_t method,
                                             uint32_t number);

/* The arguments of the first attribute of a method or type whose type's name ends like this. */
struct span metadata_attribute(const struct metadata *metadata, uint32_t owner, const char *ending);

#endif
