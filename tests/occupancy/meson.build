foreach name : ['architectures', 'calculator', 'properties', 'targets', 'vectors']
  c_tests += {'name': name, 'sources': files(name + '.c')}
endforeach
c_tests += {'name': 'log_fuzz', 'sources': files('log_fuzz.c', '../../tools/cli/tool_output.c') + occupancy_log_reader}
c_tests += {'name': 'driver_query', 'sources': files('driver_query.c'), 'drivers': ['11.0', '13.0'], 'gpu': true}

sweep = executable('occupancy_sweep', 'sweep.c', dependencies: test_dep)
example = executable('occupancy_example', meson.project_source_root() / 'docs/examples/occupancy.c',
  dependencies: cudl_static_dep)

script_tests += [
  {'script': 'conformance.py', 'args': [sweep, cc.cmd_array()]},
  {'script': 'command.py', 'args': [example]},
  {'script': 'logs.py'},
  {'script': 'offline.py', 'args': [example]},
  {'script': 'pipes.py'},
]
