# It measures memory through glibc's allocator.
if platform == 'linux'
  executable('bench_code', 'code.c', dependencies: bench_dep)
endif
