cudl_sources += files(
  'allocate.c', 'attach.c', 'buffer.c', 'build.c', 'dispatch.c', 'kernel.c', 'target_pool.c', 'lock.c',
  'program.c', 'stream_pool.c', 'residency.c', 'context_guard.c', 'shape.c', 'target.c', 'pool/lane.c',
  'pool/mark.c', 'pool/parked.c', 'pool/pool.c', 'pool/ticket.c',
)
