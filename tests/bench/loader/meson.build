# `cudl run`'s library under another soname, so that one process can compare it with the driver.
renamed_shared_driver = shared_library('shared-driver',
  link_whole: shared_driver_kwargs['link_whole'],
  link_args: shared_driver_flags,
  dependencies: cudl_static_dep,
)
loops = {
  # The simulator lends only its soname, which the real driver answers to.
  'lcuda': {'link_args': linked_driver.full_path(), 'link_depends': linked_driver},
  'dropin': {'dependencies': cudl_dropin_dep},
  'shared': {'link_with': renamed_shared_driver},
  'table': {'dependencies': cudl_dep, 'c_args': '-DTHROUGH_TABLE'},
}
ffnvcodec = dependency('ffnvcodec', required: false)
if ffnvcodec.found()
  loops += {'ffnvcodec': {'dependencies': [ffnvcodec, system_deps], 'c_args': '-DTHROUGH_FFNVCODEC'}}
endif
foreach way, options : loops
  shared_module('loop_' + way, 'loop.c', name_prefix: '', kwargs: options)
endforeach

executable('bench_call', 'call.c', dependencies: bench_dep)
executable('bench_load', 'load.c',
  dependencies: [bench_dep, ffnvcodec],
  c_args: ffnvcodec.found() ? '-DHAVE_FFNVCODEC' : [],
)
