cudl_sources += files(
  'array.c', 'border_colours.c', 'call.c', 'capture.c', 'context.c', 'copy.c', 'device.c',
  'device_choice.c',
  'device_features.c', 'device_properties.c', 'event.c', 'fill.c', 'graph.c', 'graph_kernel.c',
  'graph_node.c', 'ipc.c', 'jit.c', 'launch.c', 'launch_limits.c', 'linker.c', 'memory.c',
  'memory_managed.c', 'memory_pool.c', 'module.c', 'profiler.c', 'stream.c', 'texture.c',
  'virtual_memory.c',
)
