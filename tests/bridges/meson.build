c_tests += [
  {'name': 'forwarding', 'sources': files('forwarding.c', 'recorder.c')},
  {
    'name': 'behaviour',
    'sources': files('behaviour.c'),
    'drivers': ['11.0', '11.4', '11.8', '12.0', '12.2', '12.4', '12.9', '13.0', '13.5'],
    'gpu': true,
  },
]
