code_samples = declare_dependency(
  link_with: static_library('code_samples', 'samples.c', dependencies: test_dep))

foreach name : ['lowering', 'carrying']
  c_tests += {'name': name, 'sources': files(name + '.c'), 'dependencies': code_samples}
endforeach
c_tests += [
  {
    'name': 'loading', 'sources': files('loading.c'), 'dependencies': code_samples,
    'drivers': ['11.0', '11.4', '12.0', '12.4', '12.9', '13.5'], 'gpu': true,
  },
  {
    'name': 'loading_capped', 'sources': files('loading.c'), 'dependencies': code_samples,
    'drivers': ['13.0'], 'env': {'CUDL_MAX_CUDA': '12.0'},
  },
  {
    'name': 'equivalence', 'sources': files('equivalence.c'), 'dependencies': code_samples,
    'drivers': ['13.0'], 'gpu': true,
  },
]
c_tests += {'name': 'readers', 'sources': files('readers.c', 'fuzz.c'), 'dependencies': code_samples}

script_tests += [
  {'script': 'command.py'},
  {'script': 'example.py', 'depends': new_kernel_example},
  {'script': 'constructs.py', 'timeout': 400},
  {'script': 'corpus.py', 'timeout': 400},
]
