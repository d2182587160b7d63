mocks = []
mock_env = {}
foreach edition : ['1', '2']
  mock = shared_module('mock-compiler-' + edition, 'mock_nvrtc.c',
    c_args: '-DMOCK_EDITION=' + edition,
    link_args: '-Wl,--build-id',
  )
  mocks += mock
  mock_env += {'MOCK_NVRTC_' + edition: mock.full_path()}
endforeach

in_workspace = {
  'depends': mocks,
  'env': mock_env,
  'dependencies': declare_dependency(
    link_with: static_library('workspace', 'workspace.c', dependencies: test_dep)),
}

c_tests += [
  {'name': 'includes', 'sources': files('includes.c')},
  {'name': 'macros', 'sources': files('macros.c')},
  {'name': 'numerics', 'sources': files('numerics.c')},
  {'name': 'routes', 'sources': files('routes.c'), 'gpu': true},
  in_workspace + {'name': 'calls', 'sources': files('calls.c')},
  in_workspace + {'name': 'fallback', 'sources': files('fallback.c'), 'drivers': ['11.4', '12.4']},
  in_workspace + {'name': 'folder', 'sources': files('folder.c')},
  in_workspace + {'name': 'format', 'sources': files('format.c')},
  in_workspace + {
    'name': 'processes',
    'sources': files('processes.c'),
    'dependencies': [in_workspace['dependencies'], declare_dependency(link_args: '-Wl,--wrap=write')],
  },
]

# One process holds the compilers of one toolkit.
toolkit_tests = executable('compile_toolkits', 'toolkits.c',
  dependencies: [in_workspace['dependencies'], test_dep])
foreach toolkit : ['wheels/11.8', 'wheels/12', 'wheels/13']
  test('toolkit ' + toolkit, toolkit_tests,
    suite: 'compile',
    env: test_env + mock_env + {
      'CMOCKA_MESSAGE_OUTPUT': 'TAP',
      'CUDL_TEST_TOOLKIT': toolkit,
      'LSAN_OPTIONS': 'suppressions="@0@"'.format(meson.current_source_dir() / 'leaks.supp'),
    },
    depends: mocks,
    timeout: 120,
  )
endforeach

nvvm_example = executable('nvvm_ir', '../../docs/examples/nvvm_ir.c',
  dependencies: [cudl_static_dep, cc.find_library('m', required: false)])

link_files = executable('link_files', 'link_files.c', dependencies: cudl_internal_dep)
mock_driver = shared_module('mock-driver', 'mock_driver.c')

script_tests += [
  {'script': 'commands.py', 'depends': mocks, 'env': mock_env},
  {'script': 'conformance.py'},
  {'script': 'example.py', 'args': [nvvm_example]},
  {'script': 'real_sources.py', 'depends': cudl_shared, 'timeout': 300},
  {
    'script': 'same_code.py',
    'depends': [link_files, mock_driver],
    'env': {'LINK_FILES': link_files.full_path(), 'MOCK_DRIVER': mock_driver.full_path()},
    'timeout': 400,
  },
  {'script': 'staleness.py', 'depends': mocks, 'env': mock_env},
]
