executable('bench_target', 'main.c', 'memory.c', 'work.c', dependencies: bench_dep)
