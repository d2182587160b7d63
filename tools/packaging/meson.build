if standalone
  # `--static` can only add flags, and only after a package's own. So -lcudl lives in a package that
  # cudl requires: it comes last, finds nothing left to resolve, and is dropped.
  pkgconfig = import('pkgconfig')
  pkgconfig.generate(
    name: 'cudl-shared',
    description: 'A part of the cudl package; depend on that instead',
    libraries: ['-L${libdir}', '-lcudl'],
  )
  pkgconfig.generate(
    name: 'cudl',
    description: 'Loads NVIDIA\'s CUDA driver at run time',
    requires: 'cudl-shared = ' + meson.project_version(),
    libraries: '-L${libdir}',
    libraries_private: ['-l:libcudl.a', system_deps, '-Wl,--as-needed'],
  )
  pkgconfig.generate(
    name: 'cudl-dropin',
    description: 'Stands in for -lcuda',
    requires: 'cudl = ' + meson.project_version(),
    libraries: ['-L${libdir}', '-lcudl-dropin'],
  )
  subdir('cmake')
endif

doc_dir = get_option('datadir') / 'doc' / 'cudl'
if with_docs
  api_reference = custom_target('reference',
    output: 'reference.html',
    command: [
      python, '-B', files('reference.py'), '@OUTPUT@', meson.project_version(),
      meson.project_source_root() / 'include' / 'cudl', table_type_h, '--depfile', '@DEPFILE@',
    ],
    depfile: 'reference.d',
    install: true,
    install_dir: doc_dir,
  )
endif

if with_docs and with_tool
  man_pages = ['cudl.1']
  foreach command : cli_commands
    man_pages += 'cudl-@0@.1'.format(command)
  endforeach
  man_target = custom_target('man',
    input: cli_sources,
    output: man_pages,
    command: [
      python, '-B', files('man_pages.py'), meson.project_version(), '--pages', '@OUTPUT@',
      '--sources', '@INPUT@',
    ],
    install: true,
    install_dir: get_option('mandir') / 'man1',
  )
endif

if with_tool
  install_data('cudl.bash',
    rename: 'cudl',
    install_dir: get_option('datadir') / 'bash-completion' / 'completions',
  )
endif
