/** @file
 * All of cudl.
 */
#ifndef CUDL_H
#define CUDL_H

#include <cudl/architecture.h>
#include <cudl/array.h>
#include <cudl/buffer.h>
#include <cudl/cache.h>
#include <cudl/capture.h>
#include <cudl/compile.h>
#include <cudl/context.h>
#include <cudl/copy.h>
#include <cudl/device.h>
#include <cudl/device_attributes.h>
#include <cudl/diagnosis.h>
#include <cudl/dispatch.h>
#include <cudl/event.h>
#include <cudl/graph.h>
#include <cudl/graph_node.h>
#include <cudl/ipc.h>
#include <cudl/launch.h>
#include <cudl/libraries.h>
#include <cudl/loader.h>
#include <cudl/log.h>
#include <cudl/memory.h>
#include <cudl/memory_pool.h>
#include <cudl/module.h>
#include <cudl/occupancy.h>
#include <cudl/profiler.h>
#include <cudl/program.h>
#include <cudl/runtime.h>
#include <cudl/status.h>
#include <cudl/stream.h>
#include <cudl/table.h>
#include <cudl/target.h>
#include <cudl/texture.h>
#include <cudl/toolkit.h>
#include <cudl/types.h>
#include <cudl/virtual_memory.h>

#endif
