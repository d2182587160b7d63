script_tests += [
  {'script': 'signatures.py', 'timeout': 600},
  {'script': 'free_headers.py', 'depends': sdk_headers, 'timeout': 600},
  {'script': 'refreshing.py', 'timeout': 600},
  {'script': 'layouts.py', 'timeout': 600},
  {
    'script': 'drivers.py',
    'depends': executable('lookup', 'lookup.c', dependencies: cudl_internal_dep),
  },
]
