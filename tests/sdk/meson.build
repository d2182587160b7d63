# The free headers, the stand-in libraries and `cudl run`.
if not windows
  nvml_dep = declare_dependency(
    link_with: dropins['nvml'], dependencies: [sdk_headers_dep, cudl_internal_dep])
  first_nvml = shared_module('first_nvml', 'first_nvml.c',
    name_prefix: '', dependencies: sdk_headers_dep)
  reports = [
    first_nvml,
    executable('nvml_lookup', 'nvml_lookup.c', dependencies: cudl_internal_dep),
    executable('nvml_report', 'nvml_report.c', dependencies: nvml_dep),
    executable('nvrtc_report', 'nvrtc_report.c',
      link_with: dropins['nvrtc'], dependencies: [sdk_headers_dep, cudl_internal_dep]),
  ]
  c_tests += [
    {
      'name': 'nvml',
      'sources': files('nvml.c'),
      'dependencies': nvml_dep,
      'drivers': ['11.0', '11.4', '12.4', '13.5'],
      'env': {'CUDL_SIM_DEVICES': '3'},
      'gpu': true,
    },
    {
      'name': 'nvml_rubin',
      'sources': files('nvml.c'),
      'dependencies': nvml_dep,
      'drivers': ['13.5'],
      'env': {'CUDL_SIM_GPU': 'sm_107'},
    },
    {
      'name': 'nvml_bridges',
      'sources': files('nvml_bridges.c'),
      'dependencies': nvml_dep,
      'env': {'CUDL_NVML': first_nvml.full_path()},
      'depends': first_nvml,
    },
  ]
  script_tests += [
    {'script': 'libraries.py', 'depends': reports},
    {
      'script': 'running.py',
      'env': {'CUDL_TEST_SANITIZER': get_option('b_sanitize')},
      'depends': shared_drivers + cudart_libraries,
    },
  ]
endif
