cudl_sources += files(
  'allocate.c', 'attach.c', 'buffer.c', 'build.c', 'dispatch.c', 'index.c', 'kernel.c', 'lane.c',
  'lending.c', 'lock.c', 'mark.c', 'parked.c', 'pool.c', 'program.c', 'reservoir.c', 'residency.c',
  'scope.c', 'shape.c', 'target.c', 'ticket.c',
)
