/*
 * C bindings for CoreCLR's profiling and metadata interfaces on Linux.
 *
 * An object is a pointer to a table of functions, each of which takes the object first:
 *
 *     info->vtbl->GetCurrentThreadID(info, &thread);
 */
#ifndef CORSCOPE_CLR_H
#define CORSCOPE_CLR_H

#include <corscope/callback_defaults.h>
#include <corscope/class_factory.h>
#include <corscope/com.h>
#include <corscope/metadata_emit.h>
#include <corscope/metadata_import.h>
#include <corscope/metadata_types.h>
#include <corscope/profiler_callback.h>
#include <corscope/profiler_enums.h>
#include <corscope/profiler_info.h>
#include <corscope/profiler_types.h>

#endif
