part_objects = []
foreach part : cudl_parts
  part_objects += part.extract_all_objects(recursive: false)
endforeach

library_kwargs = {
  'sources': cudl_sources + cudl_generated_headers,
  'objects': part_objects,
  'include_directories': private_inc,
  'dependencies': system_deps,
  'gnu_symbol_visibility': 'hidden',
  'install': true,
}

# Compiled twice, because in the archive even the API is hidden.
cudl_static = static_library('cudl', pic: true, kwargs: library_kwargs)
cudl_shared = shared_library('cudl',
  version: meson.project_version(),
  c_args: '-DCUDL_API=__attribute__((visibility("default")))',
  link_args: '-Wl,--version-script=' + meson.current_source_dir() / 'cudl.map',
  link_depends: 'cudl.map',
  kwargs: library_kwargs,
)

cudl_dep = declare_dependency(
  include_directories: public_inc, sources: table_type_h, link_with: cudl_shared)
cudl_static_dep = declare_dependency(
  include_directories: public_inc, sources: table_type_h, link_with: cudl_static,
  dependencies: system_deps)
cudl_dropin_dep = declare_dependency(link_with: cudl_dropin, dependencies: cudl_dep)
cudl_dropin_static_dep = declare_dependency(link_with: cudl_dropin, dependencies: cudl_static_dep)

# For the tool and the tests, which also use what is private.
cudl_internal_dep = declare_dependency(
  include_directories: private_inc, sources: cudl_generated_headers, dependencies: cudl_static_dep)

meson.override_dependency('cudl', cudl_dep)
meson.override_dependency('cudl-dropin', cudl_dropin_dep)

# `--static` can only add flags, and only after a package's own. So -lcudl lives in a package that
# cudl requires: it comes last, finds nothing left to resolve, and is dropped.
pkgconfig = import('pkgconfig')
pkgconfig.generate(
  name: 'cudl-shared',
  description: 'A part of the cudl package; depend on that instead',
  libraries: ['-L${libdir}', '-lcudl'],
)
pkgconfig.generate(
  name: 'cudl',
  description: 'Loads NVIDIA\'s CUDA driver at run time',
  requires: 'cudl-shared = ' + meson.project_version(),
  libraries: '-L${libdir}',
  libraries_private: ['-l:libcudl.a', '-ldl', '-pthread', '-Wl,--as-needed'],
)
pkgconfig.generate(
  name: 'cudl-dropin',
  description: 'Stands in for -lcuda',
  requires: 'cudl = ' + meson.project_version(),
  libraries: ['-L${libdir}', '-lcudl-dropin'],
)
