# The rest of cudl-sdk's folder, whose headers come from loader/registry/headers. Each library is a
# linker script. Its paths are relative to the script, so that an installed tree can be moved.
up = '../../../'
if get_option('sdk_shared')
  core = up + 'libcudl.so'
else
  core = up + 'libcudl.a -ldl -lpthread' + (get_option('link_zstd') ? ' -lzstd' : '')
endif

foreach name, dropin : {'cuda': 'dropin', 'nvidia-ml': 'dropin-nvml', 'nvrtc': 'dropin-nvrtc'}
  library = 'lib@0@.so'.format(name)
  scripts = {
    '.': 'GROUP(@0@libcudl-@1@.a @2@)'.format(up, dropin, core),
    'stubs': 'INPUT(../@0@)'.format(library),
    'x64': 'INPUT(../@0@)'.format(library),
  }
  foreach folder, command : scripts
    script = configure_file(
      input: 'library.ld.in',
      output: '@0@-@1@.ld'.format(name, folder.underscorify()),
      configuration: {'NAME': name, 'COMMAND': command},
    )
    install_data(script, rename: library, install_dir: sdk_dir / 'lib64' / folder)
  endforeach
endforeach
install_symlink('lib', pointing_to: 'lib64', install_dir: sdk_dir)

# CMake's FindCUDAToolkit insists on these three. lib/x64 is a folder that only CMake searches.
sdk_release = run_command(python, '-c',
  'import re, sys; print(re.search(r"^CUDA_VERSION\\t\\w+\\t(\\d+)", open(sys.argv[1]).read(), re.M)[1])',
  files('../../../loader/registry/driver_constants.tsv'),
  check: true,
).stdout().strip().to_int()
configure_file(
  input: 'version.txt.in',
  output: 'version.txt',
  configuration: {'MAJOR': sdk_release / 1000, 'MINOR': sdk_release % 1000 / 10},
  install_dir: sdk_dir,
)
install_data('cuda_runtime.h.in', rename: 'cuda_runtime.h', install_dir: sdk_dir / 'include')
install_data('no_runtime.ld', rename: 'libcudart.so', install_dir: sdk_dir / 'lib64' / 'x64')
install_data('cudl-sdk.txt', install_dir: sdk_dir)

# Meson's own generator would name the prefix's include folder first, where a toolkit may be too.
root = get_option('pkgconfig.relocatable') ? '${pcfiledir}/../cudl/sdk' : get_option('prefix') / sdk_dir
configure_file(
  input: 'cudl-sdk.pc.in',
  output: 'cudl-sdk.pc',
  configuration: {'ROOT': root.replace(' ', '\\ '), 'VERSION': meson.project_version()},
  install_dir: get_option('libdir') / 'pkgconfig',
)
