fs = import('fs')

platform = 'linux'
if windows
  platform = 'windows'
elif cc.get_define('__GLIBC__', prefix: '#include <stdio.h>') == ''
  platform = 'musl'
endif
emulator = meson.get_external_property('emulator', [])
drive = windows and emulator != [] ? 'Z:' : '' # under which Wine shows this machine's files

# A row of platforms/left-out.tsv skips AREA, AREA/TEST or AREA/SCRIPT/CASE where its trait holds.
traits = [platform]
traits += meson.is_cross_build() ? 'cross' : []
traits += emulator != [] and not windows ? 'qemu' : []
left_out = {}
foreach line : fs.read('platforms/left-out.tsv').strip().split('\n')
  cells = line.strip().split('\t')
  if cells[0] in traits
    left_out += {cells[1]: cells[2]}
  endif
endforeach

support_sources = files('support/support.c', 'support' / system_dir / 'child.c')
posix_dep = declare_dependency()
if windows
  posix_headers = declare_dependency(
    include_directories: include_directories('support/windows'),
    compile_args: ['-include', meson.current_source_dir() / 'support/windows/posix.h'],
  )
  posix_dep = declare_dependency(
    link_with: static_library('posix', 'support/windows/posix.c', dependencies: cudl_internal_dep),
    dependencies: posix_headers,
  )
endif
test_dep = declare_dependency(
  include_directories: include_directories('support'),
  link_with: static_library('support', support_sources,
    include_directories: 'support',
    dependencies: [
      cmocka, posix_dep, cudl_internal_dep.partial_dependency(includes: true, sources: true),
    ],
  ),
  dependencies: [cmocka, posix_dep, cudl_internal_dep],
)

# Each area sets `c_tests` and `script_tests`. An entry of the first is a dictionary:
#   name, sources  the program, which is built as tests/AREA_NAME
#   drivers        the simulated CUDA versions to run it on; without it, CUDL_DRIVER is not set.
#                  Under an emulator only the first and the last are run
#   gpu            true if tools/test-gpu should also run it on real hardware
#   dependencies, c_args, depends, env, timeout   passed on

# One of the second has `script` (run by Python) and may have `args`, `depends`, `env`, `timeout`,
# and `alone` if no other test may run beside it.

test_env = {
  'CUDL_TEST_SOURCE': meson.project_source_root(),
  'TSAN_OPTIONS': 'suppressions="@0@"'.format(meson.current_source_dir() / 'support/thread-sanitizer.supp'),
  'CUDL_TEST_BUILD': meson.project_build_root(),
  'CUDL_CACHE_DIR': meson.current_build_dir() / 'cache',
  'CUDL_TEST_TRAITS': ' '.join(traits),
  'CUDL_TEST_CPU': host_machine.cpu_family(),
  'CUDL_TEST_EMULATOR': ' '.join(emulator),
  'PYTHONPATH': meson.current_source_dir() / 'support',
}
every_driver = []
foreach version, driver : sim_drivers
  every_driver += driver
endforeach

# Tests print TAP for tools/run_tests.py. Meson goes by exit status: it fails cmocka's skips.
gpu_tests = []
foreach area : [
  'loader', 'code', 'bridges', 'sim', 'cli', 'driver', 'occupancy', 'toolkit', 'runtime', 'compile',
  'target', 'sdk', 'cudart', 'consumers', 'conformance', 'packaging', 'platforms',
]
  c_tests = []
  script_tests = []
  subdir(area)

  foreach entry : c_tests + script_tests
    name = entry.get('name', fs.stem(entry.get('script', '')))
    reason = left_out.get(area + '/' + name, left_out.get(area, ''))
    if reason != ''
      test(name, python, args: ['-B', files('support/skip.py'), name, reason], suite: area)
      left_out += {area + '/' + name: reason}
    endif
  endforeach

  foreach entry : c_tests
    if area + '/' + entry['name'] in left_out
      continue
    endif
    name = area + '_' + entry['name']
    program = executable(name, entry['sources'],
      dependencies: [test_dep, entry.get('dependencies', [])],
      c_args: entry.get('c_args', []),
    )
    if entry.get('gpu', false)
      gpu_tests += name
    endif
    versions = entry.get('drivers', [''])
    if emulator != [] and versions.length() > 2
      versions = [versions[0], versions[-1]]
    endif
    foreach version : versions
      driver = version == '' ? {} : {'CUDL_DRIVER': sim_driver_paths[version]}
      test((entry['name'] + ' ' + version).strip(), program,
        suite: area,
        env: test_env + {'CMOCKA_MESSAGE_OUTPUT': 'TAP'} + driver + entry.get('env', {}),
        depends: [every_driver, entry.get('depends', [])],
        timeout: entry.get('timeout', 120),
      )
    endforeach
  endforeach

  foreach entry : script_tests
    if area + '/' + fs.stem(entry['script']) in left_out
      continue
    endif
    test(fs.stem(entry['script']), python,
      args: ['-B', meson.current_source_dir() / area / entry['script'], entry.get('args', [])],
      suite: area,
      env: test_env + entry.get('env', {}),
      is_parallel: not entry.get('alone', false),
      depends: [cudl_tool, every_driver, entry.get('depends', [])],
      timeout: entry.get('timeout', 120),
    )
  endforeach
endforeach

configure_file(output: 'gpu-tests.txt', input: 'support/list.in',
  configuration: {'LIST': '\n'.join(gpu_tests)})

if not windows
  subdir('bench')
endif
