# The headers of cudl-sdk. Whatever has an NVIDIA name is installed off every default search path.
sdk_dir = get_option('libdir') / 'cudl' / 'sdk'
with_sdk = standalone and not windows

sdk_headers = []
foreach library, names : {
  'driver': ['cuda', 'cudaEGL', 'cudaGL', 'cudaProfiler', 'cudaVDPAU'],
  'nvml': ['nvml'],
  'nvrtc': ['nvrtc'],
}
  outputs = []
  frames = []
  foreach name : names
    outputs += library == 'driver' ? [name + '.h', name + 'Typedefs.h'] : [name + '.h']
    frames += files(name + '.h.in')
  endforeach
  sdk_headers += custom_target(library + '_headers',
    output: outputs,
    command: [generate, 'sdk', files('..' / library + '.tsv'), '@OUTPUT@'],
    depend_files: generator_files + frames,
    install: with_sdk,
    install_dir: sdk_dir / 'include',
  )
endforeach
sdk_headers_dep = declare_dependency(
  include_directories: include_directories('.'), sources: sdk_headers)
