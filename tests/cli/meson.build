script_tests += [{'script': 'usage.py'}, {'script': 'reports.py'}, {'script': 'audit.py'}]
