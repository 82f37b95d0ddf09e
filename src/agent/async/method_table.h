/*
 * The few parts of the runtime's private layout of types and objects that we read. An object's
 * first word points to its method table, whose address is also its ClassID. The runtime would crash
 * on a wrong ClassID, so we prove each one genuine before we pass it on. Signal-safe.
 */
#ifndef CORSCOPE_AGENT_ASYNC_METHOD_TABLE_H
#define CORSCOPE_AGENT_ASYNC_METHOD_TABLE_H

#include "agent/async/heap_reader.h"

/* Offsets in a string or an array. */
enum { LENGTH_OFFSET = 8, CHARACTERS_OFFSET = 12, ELEMENTS_OFFSET = 16 };

/* Returns what the object claims as its type. */
ClassID method_table_of(struct heap_reader *reader, ObjectID object);

bool method_table_is_genuine(struct heap_reader *reader, ClassID type);
ClassID method_table_parent(struct heap_reader *reader, ClassID type);

bool method_table_is_array_of_words(struct heap_reader *reader, ClassID type);

/* An object of this type takes this many bytes, of which one word lies before its address. */
uint32_t method_table_object_size(struct heap_reader *reader, ClassID type);

#endif
