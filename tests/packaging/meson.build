script_tests += [
  {'script': 'layering.py'},
  {'script': 'manual.py', 'depends': cudl_shared},
  {'script': 'vendored.py'},
]
if with_docs
  script_tests += [
    {'script': 'help_pages.py', 'depends': man_target},
    {'script': 'api_reference.py', 'depends': [api_reference, cudl_shared]},
  ]
endif
if standalone
  script_tests += {
    'script': 'installed.py',
    'args': [get_option('b_sanitize'), get_option('prefix'), get_option('libdir')],
    'depends': [cudl_shared, cudl_dropin, cudart_libraries, with_docs ? [man_target, api_reference] : []],
  }
endif
