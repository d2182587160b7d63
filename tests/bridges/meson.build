foreach name : ['forwarding', 'new_calls', 'guards', 'hints']
  c_tests += {'name': name, 'sources': files(name + '.c', 'recorder.c')}
endforeach

foreach name : ['behaviour', 'parity']
  c_tests += {
    'name': name,
    'sources': files(name + '.c', 'fixture.c'),
    'drivers': ['11.0', '11.4', '11.8', '12.0', '12.2', '12.4', '12.9', '13.0', '13.5'],
    'gpu': true,
  }
endforeach

script_tests += {'script': 'tables.py'}
