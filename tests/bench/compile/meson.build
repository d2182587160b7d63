executable('bench_cache_hit', 'hit.c', dependencies: bench_dep)
executable('bench_cache_overhead', 'overhead.c', dependencies: bench_dep)
