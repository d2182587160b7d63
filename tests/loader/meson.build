c_tests += {'name': 'sized', 'sources': files('sized.c')}
