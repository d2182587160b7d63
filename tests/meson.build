test_dep = declare_dependency(
  include_directories: include_directories('support'),
  link_with: static_library('support', files('support/support.c'),
    dependencies: [cmocka, cudl_internal_dep.partial_dependency(includes: true, sources: true)]),
  dependencies: [cmocka, cudl_internal_dep],
)

# Each area sets `c_tests` and `script_tests`. An entry of the first is a dictionary:
#   name, sources  the program, which is built as tests/AREA_NAME
#   drivers        the simulated CUDA versions to run it on; without it, CUDL_DRIVER is not set
#   gpu            true if tools/test-gpu should also run it on real hardware
#   dependencies, c_args, depends, env, timeout   passed on

# One of the second has `script` (run by Python) and may have `args`, `depends`, `env` and `timeout`.

test_env = {
  'CUDL_TEST_SOURCE': meson.project_source_root(),
  'CUDL_TEST_BUILD': meson.project_build_root(),
  'CUDL_CACHE_DIR': meson.current_build_dir() / 'cache',
  'PYTHONPATH': meson.current_source_dir() / 'support',
}
every_driver = []
foreach version, driver : sim_drivers
  every_driver += driver
endforeach

# Tests print TAP for tools/run_tests.py. Meson goes by exit status: it fails cmocka's skips.
gpu_tests = []
foreach area : [
  'loader', 'bridges', 'sim', 'cli', 'driver', 'occupancy', 'toolkit', 'runtime', 'compile',
  'target', 'consumers', 'conformance', 'packaging',
]
  c_tests = []
  script_tests = []
  subdir(area)

  foreach entry : c_tests
    name = area + '_' + entry['name']
    program = executable(name, entry['sources'],
      dependencies: [test_dep, entry.get('dependencies', [])],
      c_args: entry.get('c_args', []),
    )
    if entry.get('gpu', false)
      gpu_tests += name
    endif
    foreach version : entry.get('drivers', [''])
      driver = version == '' ? {} : {'CUDL_DRIVER': sim_drivers[version].full_path()}
      test((entry['name'] + ' ' + version).strip(), program,
        suite: area,
        env: test_env + {'CMOCKA_MESSAGE_OUTPUT': 'TAP'} + driver + entry.get('env', {}),
        depends: [every_driver, entry.get('depends', [])],
        timeout: entry.get('timeout', 120),
      )
    endforeach
  endforeach

  foreach entry : script_tests
    test(import('fs').stem(entry['script']), python,
      args: ['-B', meson.current_source_dir() / area / entry['script'], entry.get('args', [])],
      suite: area,
      env: test_env + entry.get('env', {}),
      depends: [cudl_tool, every_driver, entry.get('depends', [])],
      timeout: entry.get('timeout', 120),
    )
  endforeach
endforeach

configure_file(output: 'gpu-tests.txt', input: 'support/list.in',
  configuration: {'LIST': '\n'.join(gpu_tests)})

subdir('bench')
