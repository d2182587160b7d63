toolkit_probe = executable('toolkit_probe', 'probe.c',
  dependencies: cudl_internal_dep,
  link_args: ['-Wl,--wrap=malloc', '-Wl,--wrap=calloc'],
)

c_tests += {'name': 'calls', 'sources': files('calls.c')}
foreach script : ['search.py', 'choice.py', 'command.py', 'installs.py']
  script_tests += {'script': script, 'depends': toolkit_probe}
endforeach
