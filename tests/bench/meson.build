bench_dep = declare_dependency(
  include_directories: include_directories('../support'), dependencies: cudl_internal_dep)

foreach area : ['loader', 'code', 'driver', 'occupancy', 'compile', 'target']
  subdir(area)
endforeach
