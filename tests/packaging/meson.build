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
installed_parts = [cudl_shared, cudl_dropin, cudart_libraries, with_docs ? [man_target, api_reference] : []]
if with_sdk
  installed_parts += [shared_drivers, dropins['nvml'], dropins['nvrtc']]
  script_tests += {
    'script': 'sdk_builds.py',
    'args': [
      get_option('b_sanitize'), get_option('prefix'), get_option('libdir'),
      get_option('sdk_shared').to_string(),
    ],
    'depends': installed_parts,
    'timeout': 300,
  }
endif
if standalone
  script_tests += {
    'script': 'installed.py',
    'args': [get_option('b_sanitize'), get_option('prefix'), get_option('libdir')],
    'depends': installed_parts,
  }
endif
