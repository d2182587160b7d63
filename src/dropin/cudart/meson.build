# An open libcudart on cudl's table, for CUDA 12 and 13. It needs ELF, so Windows has none.
# Major version ('13') -> target.
cudart_static = {}
cudart_shared = {}
cudart_headers = {}
cudart_cflags = {}
cudart_libraries = []
with_cudart = get_option('cudart').require(
  not windows, error_message: 'the open libcudart is for Linux only').allowed()
if not with_cudart
  subdir_done()
endif

cudart_registry = meson.project_source_root() / 'loader' / 'registry'
cudart_generate = [python, '-B', files(cudart_registry / 'generator' / 'open_cudart.py')]
cudart_inputs = [driver_registry, generator_files, files(
  cudart_registry / 'open_cudart_errors.tsv',
  cudart_registry / 'open_cudart_exports.tsv',
  cudart_registry / 'open_cudart_properties.tsv',
)]
cudart_errors_h = custom_target(
  output: 'cudart_errors.h', command: [cudart_generate, '@OUTPUT@'], depend_files: cudart_inputs)
cudart_dep = declare_dependency(
  include_directories: [private_inc, include_directories('.')],
  sources: [cudl_generated_headers, cudart_errors_h],
  dependencies: system_deps,
)

# Compiled once for all four libraries. Only the generated exports know the major version.
cudart_core = static_library('cudart-core',
  'arrays.c', 'context_ids.c', 'contexts.c', 'copies.c', 'copies_2d.c', 'copies_3d.c', 'devices.c',
  'errors.c', 'external.c', 'fills.c', 'formats.c', 'functions.c', 'graphics.c', 'graphs.c',
  'launch.c', 'libraries.c', 'loading.c', 'majors.c', 'memory.c', 'properties.c', 'registration.c',
  'start.c', 'textures.c',
  dependencies: [cudart_dep, sdk_headers_dep],
  gnu_symbol_visibility: 'hidden',
  build_by_default: false,
  pic: true,
)

# Two calls that only the other major version's header declares. The flags give them one name, so
# that header fails to compile, with an error that shows the name.
other_majors_calls = {
  '12': ['cudaDeviceGetHostAtomicCapabilities', 'cudaDeviceGetP2PAtomicCapabilities'],
  '13': ['cudaSetDoubleForHost', 'cudaThreadGetCacheConfig'],
}

foreach major, calls : other_majors_calls
  name = 'cudart' + major
  flags = []
  foreach call : calls
    flags += '-D@0@=cudl_@1@_needs_the_headers_of_CUDA_@2@'.format(call, name, major)
  endforeach
  cudart_cflags += {major: flags}

  # A static link takes whole objects, so each group of exports has its own.
  outputs = [name + '.h', name + '_all.c']
  groups = [
    'array', 'copy', 'device', 'facts', 'graph', 'interop', 'kernel', 'library', 'memory', 'stream',
  ] + (major == '12' ? ['older'] : [])
  foreach group : groups
    outputs += '@0@_@1@.c'.format(name, group)
  endforeach
  generated = custom_target(name + '_sources',
    output: outputs,
    command: [cudart_generate, '--major', major, '@OUTPUT@'],
    depend_files: cudart_inputs,
  )
  cudart_headers += {major: generated[0]}
  grouped = []
  foreach index : range(2, outputs.length())
    grouped += generated[index]
  endforeach

  # Each library holds its own libcudl, so a program needs no other flag to link or to run.
  common = {
    'dependencies': cudart_dep,
    'gnu_symbol_visibility': 'hidden',
    'build_by_default': standalone,
    'install': standalone,
    'install_dir': get_option('libdir') / 'cudl' / name,
  }
  static_options = common + {
    'sources': [generated[0], grouped],
    'objects': [
      cudart_core.extract_all_objects(recursive: false),
      cudl_static.extract_all_objects(recursive: true),
    ],
    'pic': true,
  }
  version_script = configure_file(
    input: 'exports.map.in', output: name + '.map', configuration: {'MAJOR': major})
  shared_options = common + {
    'sources': [generated[0], generated[1]],
    'c_args': '-DCUDLI_RT_SHARED',
    'link_with': [cudart_core, cudl_static],
    'link_args': '-Wl,--version-script=' + meson.current_build_dir() / name + '.map',
    'link_depends': version_script,
    'soversion': major,
  }
  # The two major versions' files have the same names, so each pair is built in its own folder.
  subdir(major)
  cudart_static += {major: static}
  cudart_shared += {major: shared}
  cudart_libraries += [static, shared]

  # Under this name the linker cannot take NVIDIA's archive for cudl's, whichever -L comes first.
  if standalone
    install_symlink('libcudl-@0@.a'.format(name),
      pointing_to: 'libcudart_static.a', install_dir: common['install_dir'])
    import('pkgconfig').generate(
      name: 'cudl-' + name,
      description: 'An open CUDA @0@ runtime library, in place of NVIDIA\'s'.format(major),
      variables: ['runtimedir=${libdir}/cudl/' + name],
      libraries: ['-L${runtimedir}', '-lcudl-' + name, '-ldl', '-lpthread']
        + (get_option('link_zstd') ? ['-lzstd'] : []),
      extra_cflags: flags,
    )
  endif
  meson.override_dependency('cudl-' + name,
    declare_dependency(compile_args: flags, link_with: static, dependencies: system_deps))
endforeach
