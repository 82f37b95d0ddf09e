/* Looks up the members of an assembly's types, and the types that it refers to, in its metadata. */
#ifndef CORSCOPE_SHARED_IMAGE_MEMBERS_H
#define CORSCOPE_SHARED_IMAGE_MEMBERS_H

#include "shared/image/metadata.h"

/* Every function here returns zero or an empty result for a token that is not in the tables. */

struct span metadata_assembly_name(const struct metadata *metadata);

/* Tokens from `first` up to, but not including, `end`. */
struct token_range {
    uint32_t first;
    uint32_t end;
};

struct token_range metadata_fields(const struct metadata *metadata, uint32_t type);
struct token_range metadata_methods(const struct metadata *metadata, uint32_t type);

/* If set, `wanted.enclosing` must be a TypeDef of this assembly. */
uint32_t metadata_find_type(const struct metadata *metadata, struct metadata_type wanted);
uint32_t metadata_find_field(const struct metadata *metadata, uint32_t type, const char *name);
uint32_t metadata_generic_count(const struct metadata *metadata, uint32_t owner);
bool metadata_type_is_public(const struct metadata *metadata, uint32_t type);

bool metadata_forwards(const struct metadata *metadata, struct metadata_type type);

/* Accepts a TypeDef or a TypeRef. The enclosing type of a nested TypeRef is another TypeRef. */
struct metadata_type metadata_any_type(const struct metadata *metadata, uint32_t token);

/* Returns a TypeRef's resolution scope: the module, assembly or enclosing type that defines it. */
uint32_t metadata_reference_scope(const struct metadata *metadata, uint32_t reference);
struct span metadata_scope_name(const struct metadata *metadata, uint32_t scope);

/* Converts the coded form of a type's token, as signatures have it, to an ordinary token. */
uint32_t metadata_type_token(uint32_t coded);

/* The MethodDef or MemberRef behind a MethodSpec. Any other token stays as it is. */
uint32_t metadata_uninstantiated(const struct metadata *metadata, uint32_t method);

/* For a Field, a MethodDef or a MemberRef. */
struct span metadata_member_name(const struct metadata *metadata, uint32_t token);

/* Returns the type that declares such a member, or zero if that type is in another assembly. */
uint32_t metadata_member_owner(const struct metadata *metadata, uint32_t member);

/* For a Field, a MethodDef or a StandAloneSig. */
struct span metadata_signature(const struct metadata *metadata, uint32_t token);

struct span metadata_constant(const struct metadata *metadata, uint32_t field);

struct metadata_method {
    uint32_t address; /* the RVA of its IL; zero if it has none */
    bool is_runtime_async;
};

struct metadata_method metadata_method(const struct metadata *metadata, uint32_t method);

/* Returns the method's IL instructions. It needs metadata from metadata_open_image(). */
struct span metadata_method_code(const struct metadata *metadata, uint32_t method);

struct metadata_parameter {
    struct span name;
    bool is_in;
    bool is_out;
};

/* Parameters are numbered from one. */
struct metadata_parameter metadata_parameter(const struct metadata *metadata, uint32_t method,
                                             uint32_t number);

/*
 * Finds the first attribute of `owner`, a method or a type, whose class name ends in `ending`.
 * Returns the blob of its arguments.
 */
struct span metadata_attribute(const struct metadata *metadata, uint32_t owner, const char *ending);

#endif
