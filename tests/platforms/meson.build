echo = executable('platforms_echo', 'echo.c', console_source,
  dependencies: cudl_internal_dep)

c_tests += [
  {'name': 'files', 'sources': files('files.c')},
  {'name': 'pages', 'sources': files('pages.c', '../../tools/sim' / system_dir / 'pages.c')},
]

if not windows
  subdir_done()
endif

# What -lcuda is on Windows: an import library that names nvcuda.dll.
imports = shared_library('nvcuda', '../loader/fake_driver.c', name_prefix: '')
users = [
  executable('count_linked', 'windows/count.c', link_with: imports),
  executable('count_shared', 'windows/count.c', dependencies: cudl_dropin_dep),
  executable('count_static', 'windows/count.c', dependencies: cudl_dropin_static_dep),
]
windows_plugins = []
foreach way, dependency : {'shared': cudl_dropin_dep, 'static': cudl_dropin_static_dep}
  windows_plugins += shared_module('plugin_' + way, '../loader/plugin.c',
    name_prefix: '', link_args: '-Wl,--exclude-libs,ALL', dependencies: [dependency, posix_dep])
endforeach

exits = executable('exit', 'windows/exit.c',
  link_with: shared_library('at_exit', 'windows/at_exit.c'),
  dependencies: cudl_internal_dep,
)

one_file = custom_target(
  output: ['cudl.c', 'cudl.h'],
  command: [python, '-B', files('../../tools/packaging/one_file.py'), '@OUTDIR@'],
  depends: cudl_static,
)
users += executable('count_vendored', 'windows/count.c', one_file, dependencies: system_deps)

c_tests += {
  'name': 'plugins',
  'sources': files('windows/plugins.c'),
  'drivers': ['12.4'],
  'depends': windows_plugins,
}
script_tests += [
  {'script': 'search.py', 'depends': probe, 'alone': true},
  {'script': 'cache.py', 'depends': mocks, 'alone': true},
  {'script': 'toolkits.py', 'depends': echo, 'alone': true},
  {
    'script': 'programs.py',
    'args': find_program('objdump').full_path(),
    'depends': [echo, users, exits, windows_plugins, cudl_shared],
  },
]
