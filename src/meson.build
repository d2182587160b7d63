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
}

# Compiled twice, because in the archive even the API is hidden. A parent project builds only what
# it links, and installs only what it needs at run time.
prefer_static = get_option('default_library') == 'static'
cudl_static = static_library('cudl',
  pic: true,
  build_by_default: standalone,
  install: standalone,
  kwargs: library_kwargs,
)
cudl_shared = shared_library('cudl',
  version: meson.project_version(),
  c_args: ['-DCUDL_API=__attribute__((visibility("default")))', '-DCUDLI_SHARED_LIBRARY'],
  link_args: '-Wl,--version-script=' + meson.current_source_dir() / 'cudl.map',
  link_depends: 'cudl.map',
  build_by_default: standalone or not prefer_static,
  install: standalone or not prefer_static,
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

# The first override also answers a parent that does not say `static:`.
foreach static : [prefer_static, not prefer_static]
  meson.override_dependency('cudl', static ? cudl_static_dep : cudl_dep, static: static)
  meson.override_dependency('cudl-dropin', static ? cudl_dropin_static_dep : cudl_dropin_dep,
    static: static)
endforeach
