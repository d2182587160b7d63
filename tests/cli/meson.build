script_tests += [
  {'script': 'audit.py'},
  {'script': 'reports.py'},
  {'script': 'settings.py'},
  {'script': 'usage.py'},
]
