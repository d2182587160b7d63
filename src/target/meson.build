cudl_sources += files(
  'allocate.c', 'attach.c', 'buffer.c', 'build.c', 'dispatch.c', 'kernel.c', 'lending.c', 'lock.c',
  'program.c', 'reservoir.c', 'residency.c', 'scope.c', 'shape.c', 'target.c', 'pool/lane.c',
  'pool/mark.c', 'pool/parked.c', 'pool/pool.c', 'pool/ticket.c',
)
