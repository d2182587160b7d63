executable('bench_target', 'harness.c', 'target.c', 'lock.c', 'memory.c', 'work.c',
  dependencies: bench_dep)
executable('bench_workloads', 'harness.c', 'workloads.c', 'blocks.c', 'copies.c', 'images.c',
  'solver.c', dependencies: bench_dep)
