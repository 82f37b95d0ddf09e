/* Turns names from metadata into what the programmer wrote, in C# spelling. */
#ifndef CORSCOPE_SHARED_NAMING_SPELLING_H
#define CORSCOPE_SHARED_NAMING_SPELLING_H

#include "shared/base/buffer.h"

/* Lists are runs of NUL-terminated strings. */
struct type_name {
    struct span nesting;   /* the outermost type with its namespace, then each nested one */
    struct span arguments; /* already spelled, for all levels of nesting */
};

/* As a generic argument: `int`, `Shop.Box<string>`. */
void spell_type(struct type_name type, struct buffer *out);

/* Makes an array of the type that `out` holds from `start` on. */
void spell_array(unsigned rank, size_t start, struct buffer *out);

/* As a frame: `Shop.Cart.Total`, `Shop.Cart.Total.{lambda}`, `Shop.Cart.Total.LocalFunction`. */
void spell_method(struct type_name type, struct span method, struct span arguments,
                  struct buffer *out);

/* Its parameters follow, then what it returns, and `>`. */
#define FUNCTION_POINTER "delegate*<"

#define LAMBDA "{lambda}"
#define CLOSURE "{closure}"

/* Stands for a dynamic method whose name is not known. */
#define DYNAMIC_METHOD "[dynamic method]"

/* `total` for `<total>k__BackingField` or `<total>5__2`. Other names stay as they are. */
struct span spell_field(struct span name);

/* Whether the name of a type, and not of a method, is one that C# or Visual Basic made up. */
bool spelling_is_generated_type(struct span name);

/* F#'s cannot be told from closures by name: see type_is_state_machine(). */
bool spelling_is_state_machine(struct span type_name);

/* Whether F# took the name of something that it made from the source, unlike `clo`. */
bool spelling_is_written_binding(struct span stem);

#endif
