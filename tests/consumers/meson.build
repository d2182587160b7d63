libraries = [cudl_shared, cudl_static, cudl_dropin]
script_tests += [
  {'script': 'binaries.py', 'args': get_option('b_sanitize'), 'depends': libraries},
  {'script': 'dropin.py', 'args': get_option('b_sanitize'), 'depends': libraries, 'timeout': 300},
  {'script': 'headers.py'},
]
