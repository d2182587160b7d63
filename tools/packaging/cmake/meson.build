# Meson's own CMake module needs CMake installed, and writes no targets.
cmake_dir = get_option('prefix') / get_option('libdir') / 'cmake' / 'cudl'
cmake_libraries = [windows ? 'advapi32' : '${CMAKE_DL_LIBS}']
cmake_libraries += get_option('link_zstd') ? 'zstd' : []
cmake_values = {
  'VERSION': meson.project_version(),
  'MAJOR': meson.project_version().split('.')[0],
  'CUDART12_FLAGS': ' '.join(cudart_cflags.get('12', [])),
  'CUDART13_FLAGS': ' '.join(cudart_cflags.get('13', [])),
  'POINTER_SIZE': cc.sizeof('void *'),
  'SYSTEM_LIBRARIES': ';'.join(cmake_libraries),
  'SHARED_NAME': import('fs').name(cudl_shared.full_path()),
}
foreach folder : ['includedir', 'bindir']
  cmake_values += {folder.to_upper(): run_command(python, '-c',
    'import posixpath, sys; print(posixpath.relpath(*sys.argv[1:]))',
    get_option('prefix') / get_option(folder), cmake_dir,
    check: true,
  ).stdout().strip()}
endforeach

foreach name : ['cudl-config.cmake', 'cudl-config-version.cmake']
  configure_file(
    input: name + '.in', output: name, configuration: cmake_values, install_dir: cmake_dir)
endforeach
