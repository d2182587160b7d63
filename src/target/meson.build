cudl_sources += files(
  'allocate.c', 'attach.c', 'completion.c', 'context_guard.c', 'copy.c', 'dispatch.c',
  'release_capture.c', 'shape.c', 'stream_pool.c', 'target.c', 'target_pool.c', 'targets.c',
  'buffer/borrow.c', 'buffer/buffer.c', 'buffer/device_use.c', 'buffer/host_use.c',
  'buffer/overlap.c', 'buffer/range_set.c', 'buffer/residency.c', 'buffer/transfer.c',
  'buffer/victim.c',
  'pool/blocked.c', 'pool/free_list.c', 'pool/graph_owned.c', 'pool/lock.c', 'pool/pool.c',
  'pool/pooled_event.c',
  'pool/segments.c', 'pool/stream_state.c', 'pool/sync_point.c',
  'program/build.c', 'program/kernel.c', 'program/program.c', 'program/unload.c',
  'staging/channel.c', 'staging/staging.c', 'staging' / system_dir / 'cpus.c',
)
