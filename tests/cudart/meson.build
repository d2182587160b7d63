if not with_cudart
  subdir_done()
endif

suites = []
foreach major, library : cudart_shared
  calls = custom_target(
    output: 'calls@0@.inc'.format(major),
    command: [python, '-B', files('suite/write_calls.py'), cudart_registry, major, '@OUTPUT@'],
    depend_files: cudart_inputs,
  )
  suites += executable('suite' + major,
    'suite/copies.c', 'suite/devices.c', 'suite/exports.c', 'suite/graphs.c', 'suite/image.c',
    'suite/kernels.c', 'suite/lifetime.c', 'suite/main.c', 'suite/memory.c', 'suite/streams.c',
    'suite/textures.c', calls, cudart_headers[major],
    c_args: ['-DMAJOR=' + major, '-O0', '-Wno-missing-field-initializers'],
    link_with: library,
    dependencies: [cudart_dep, cudl_static_dep],
  )
endforeach

static_13 = declare_dependency(
  compile_args: '-DMAJOR=13',
  sources: cudart_headers['13'],
  link_with: cudart_static['13'],
  dependencies: cudart_dep,
)
plugin = shared_module('cudart_plugin', 'plugin.c', 'suite/image.c',
  dependencies: static_13, gnu_symbol_visibility: 'hidden')
c_tests += {
  'name': 'simulated',
  'sources': files('simulated.c', 'suite/image.c'),
  'dependencies': static_13,
  'drivers': ['11.0', '13.0'],
  'env': {'CUDL_SIM_DEVICES': '3', 'CUDL_TEST_PLUGIN': plugin.full_path()},
  'depends': plugin,
}

script_tests += [
  {'script': 'compare.py', 'depends': suites},
  {'script': 'conformance.py', 'depends': [cudart_shared['12'], cudart_shared['13']]},
]
if standalone
  script_tests += {
    'script': 'ways_in.py',
    'args': [get_option('b_sanitize'), get_option('prefix'), get_option('libdir')],
    'depends': cudart_libraries,
    'timeout': 300,
  }
endif
