# A folder for each release, which `cudl sim` puts first on the library path. The libraries are
# copied there, because Meson adds the folder of a library that a test depends on to its search path.
lay_out = [python, '-B', files('../lay_out.py'), '@OUTPUT@']
sim_install_dir = get_option('libdir') / 'cudl' / 'sim'

every_file = []
foreach release, libraries : sim_libraries
  contents = []
  foreach name, library : libraries
    contents += ['--file', name, library]
    every_file += ['--file', release / name, library]
    # Programs also open a library by the name that the linker uses, such as libcuda.so.
    if not windows
      short_name = name.split('.so')[0] + '.so'
      contents += ['--link', short_name, name]
      install_symlink(short_name, pointing_to: name, install_dir: sim_install_dir / release)
    endif
  endforeach
  sim_drivers += {release: custom_target(output: release, command: lay_out + contents)}
  sim_driver_paths += {release: sim_drivers[release].full_path() / driver_file_name}
endforeach

# The same folders without their links, which Meson would install as second copies.
custom_target(
  output: 'sim',
  command: lay_out + every_file,
  install: true,
  install_dir: get_option('libdir') / 'cudl',
)
