# The same library, for a driver that exports calls which the registry lacks. The system loader looks
# for a name in a library's dependencies too, so this one depends on the real driver. It needs the
# driver under another name than its own, which `cudl run` provides as a link.
driver_link_name = 'libcuda.so.driver'
driver_link = shared_module('driver-link', 'placeholder.c',
  link_args: '-Wl,-soname,' + driver_link_name)
shared_drivers += shared_library('cuda',
  link_args: shared_driver_flags + ['-Wl,--no-as-needed', driver_link.full_path(), '-Wl,--as-needed'],
  install_dir: run_dir / 'newer',
  kwargs: shared_driver_kwargs + {'link_depends': [shared_driver_kwargs['link_depends'], driver_link]},
)
