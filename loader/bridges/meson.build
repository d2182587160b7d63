cudl_sources += files(
  'bridges.c', 'capture.c', 'contexts.c', 'edges.c', 'graph_nodes.c', 'graphs.c', 'guards.c',
  'lookup.c', 'memory.c', 'stream_values.c', 'streams.c',
)
