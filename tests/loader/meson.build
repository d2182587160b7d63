linked_driver = sim_libraries['12.4'][driver_file_name]
fakes = {}
foreach kind : ['driver', 'stub', 'other']
  fakes += {kind: shared_module('fake_' + kind, 'fake_driver.c',
    name_prefix: '',
    c_args: '-DFAKE_' + kind.to_upper(),
    link_args: windows ? [] : '-Wl,-soname,libcuda.so.1',
  )}
endforeach
probe = [fakes['driver'], fakes['stub'], fakes['other']]
probe += executable('probe', 'probe.c', dependencies: [cudl_internal_dep, posix_dep])

plugins = windows ? [] : [
  shared_module('plugin_shared', 'plugin.c', name_prefix: '', dependencies: cudl_dropin_dep),
  shared_module('plugin_clash', 'clash.c', name_prefix: ''),
  shared_module('plugin_linked', 'plugin.c',
    name_prefix: '',
    c_args: '-DPLUGIN_LINKS_DRIVER',
    link_args: linked_driver.full_path(),
    link_depends: linked_driver,
    dependencies: system_deps,
  ),
]
foreach name : windows ? [] : ['plugin_static_a', 'plugin_static_b']
  plugins += shared_module(name, 'plugin.c', name_prefix: '', dependencies: cudl_dropin_static_dep)
endforeach

examples = meson.project_source_root() / 'docs' / 'examples'
plugin_examples = [
  executable('example_plugin_host', examples / 'plugin_host.c',
    dependencies: [cudl_dep, system_deps, posix_dep]),
  shared_module('example_plugin', examples / 'plugin.c', table_type_h,
    name_prefix: '', include_directories: public_inc),
]

c_tests += [
  {'name': 'sized', 'sources': files('sized.c')},
  {
    'name': 'loading',
    'sources': files('loading.c'),
    'c_args': [
      '-DOLD_DRIVER="@0@"'.format(drive + sim_driver_paths['11.4']),
      '-DNEW_DRIVER="@0@"'.format(drive + sim_driver_paths['13.5']),
      '-DFAKE_DRIVER="@0@"'.format(fakes['driver'].full_path()),
      '-DFAKE_STUB="@0@"'.format(fakes['stub'].full_path()),
    ],
    'depends': probe,
  },
  {'name': 'lifetime', 'sources': files('lifetime.c'), 'drivers': ['13.0'], 'gpu': true},
  {
    'name': 'plugins',
    'sources': files('plugins.c'),
    'drivers': ['12.4'],
    'c_args': get_option('b_sanitize') == 'thread' ? '-DSERIALISE_ROUNDS' : [],
    'env': {'LD_LIBRARY_PATH': sim_drivers['12.4'].full_path()},
    'depends': plugins,
    'gpu': true,
  },
]
script_tests += [
  {
    'script': 'search.py',
    'depends': probe,
    'env': {'CUDL_TEST_DRIVER_DIRS': '\n'.join(get_option('driver_dirs'))},
  },
  {
    'script': 'runpath.py',
    'args': get_option('b_sanitize'),
    'depends': [cudl_shared, cudl_static, cudl_dropin],
  },
  {'script': 'diagnosis.py', 'depends': probe},
  {'script': 'examples.py', 'depends': [table_example, plugin_examples]},
]
c_tests += {'name': 'log_callback', 'sources': files('log_callback.c')}
