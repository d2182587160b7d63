script_tests += [
  {'script': 'audit.py'},
  {
    'script': 'audit_binaries.py',
    'args': [get_option('b_sanitize'), cudart_static.get('13', []), cudart_shared.get('13', [])],
    'depends': [cudl_shared, cudl_static, cudl_dropin],
    'timeout': 300,
  },
  {'script': 'audit_windows.py'},
  {'script': 'reports.py'},
  {'script': 'settings.py'},
  {'script': 'usage.py'},
]
