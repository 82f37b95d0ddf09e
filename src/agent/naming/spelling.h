/* Turns names from metadata into what the programmer wrote, in C# spelling. */
#ifndef CORSCOPE_AGENT_NAMING_SPELLING_H
#define CORSCOPE_AGENT_NAMING_SPELLING_H

#include "base/buffer.h"

/* Lists are runs of NUL-terminated strings. */
struct type_name {
    struct span nesting;   /* the outermost type with its namespace, then each nested one */
    struct span arguments; /* already spelled, for all levels of nesting */
};

/* As a generic argument: `int`, `Shop.Box<string>`. */
void spell_type(struct type_name type, struct buffer *out);

/* As a frame: `Shop.Cart.Total`, `Shop.Cart.Total.{lambda}`, `Shop.Cart.Total.LocalFunction`. */
void spell_method(struct type_name type, struct span method, struct span arguments,
                  struct buffer *out);

#endif
