/* Turns names from metadata into what the programmer wrote, in C# spelling. */
#ifndef CORSCOPE_SHARED_NAMING_SPELLING_H
#define CORSCOPE_SHARED_NAMING_SPELLING_H

#include "shared/base/buffer.h"

/* A list is a sequence of NUL-terminated strings. */
struct type_name {
    struct span nesting;   /* the outermost type with its namespace, then each nested one */
    struct span arguments; /* already spelled, for all levels of nesting */
};

/* Appends a type's name: `int`, `Shop.Box<string>`. */
void spell_type(struct type_name type, struct buffer *out);

/* Adds array brackets to the type's name that `out` holds from `start` on. */
void spell_array(unsigned rank, size_t start, struct buffer *out);

/*
 * Appends a frame's name: `Shop.Cart.Total`, `Shop.Cart.Total.{lambda}` or
 * `Shop.Cart.Total.LocalFunction`.
 */
void spell_method(struct type_name type, struct span method, struct span arguments,
                  struct buffer *out);

/* The caller appends the parameters, the return type and `>`. */
#define FUNCTION_POINTER "delegate*<"

#define LAMBDA "{lambda}"
#define NUMBERED_LAMBDA "{lambda#" /* a number and `}` follow: see lambda_numbers.h */
#define CLOSURE "{closure}"

/* Stands for a dynamic method whose name is not known. */
#define DYNAMIC_METHOD "[dynamic method]"

/* The framework names a compiled expression like this, with a number that differs in each run. */
#define COMPILED_EXPRESSION "lambda_method"

/* Follows the name of a handler in that of the compiled expression which calls it. */
#define INVOKER "{invoker}"

/*
 * Libraries number the dynamic methods that they make, as in `lambda_method5` and `Regex222_Scan`.
 * Returns the part of the name that has such a number, or an empty span.
 */
struct span spelling_dynamic_number(struct span name);

/* Appends a dynamic method's name without that number, so that all of a kind share one frame. */
void spell_dynamic_method(struct span name, struct buffer *out);

/* `total` for `<total>k__BackingField` or `<total>5__2`. Other names stay as they are. */
struct span spell_field(struct span name);

/* Whether C# or Visual Basic generated this name for a type, as opposed to a method. */
bool spelling_is_generated_type(struct span name);

/* Misses F#'s state machines, which are named like closures: see type_is_state_machine(). */
bool spelling_is_state_machine(struct span type_name);

/* Whether the stem of an F# generated name comes from the source, unlike `clo`. */
bool spelling_is_written_binding(struct span stem);

#endif
