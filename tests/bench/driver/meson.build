executable('bench_driver', 'driver.c', dependencies: bench_dep)
