project('cudl', 'c',
  version: '1.1.0',
  license: 'MIT',
  meson_version: '>=1.0',
  default_options: [
    'c_std=c11', 'warning_level=2', 'buildtype=debugoptimized', 'pkgconfig.relocatable=true',
  ],
)

# A subproject gives its parent the library, and nothing else unasked.
standalone = not meson.is_subproject()
with_tool = get_option('tool').disable_auto_if(not standalone).allowed()
with_simulator = get_option('simulator').disable_auto_if(not standalone).allowed()
with_docs = get_option('docs').disable_auto_if(not standalone).allowed()
tests_option = get_option('tests').disable_auto_if(not standalone).require(
  with_tool and with_simulator, error_message: 'the tests need the tool and the simulator')

cc = meson.get_compiler('c')
python = find_program('python3')
add_project_arguments('-D_GNU_SOURCE', language: 'c')
add_project_arguments(cc.get_supported_arguments(
  '-Wshadow', '-Wstrict-prototypes', '-Wmissing-prototypes', '-Wvla', '-Wformat-security',
), language: 'c')

# AArch64's default way to thread-local data can give NULL in a plugin that is loaded after another
# was unloaded, where glibc has its bug 29039.
add_project_arguments(cc.get_supported_arguments('-mtls-dialect=trad'), language: 'c')

windows = host_machine.system() == 'windows'
system_dir = windows ? 'windows' : 'posix'
system_deps = [dependency('threads'), windows ? cc.find_library('advapi32') : dependency('dl')]
system_deps += get_option('link_zstd') ? dependency('libzstd') : []
public_inc = include_directories('include')
private_inc = include_directories('include', 'loader', 'src')

# For the parts that every static link takes, and whose speed does not matter. Each is built once for
# both libraries, so it must define no public function.
built_for_size = {
  'include_directories': private_inc,
  'c_args': ['-Os', '-fno-asynchronous-unwind-tables', '-fno-unwind-tables'],
  'gnu_symbol_visibility': 'hidden',
  'pic': true,
}

# Each area adds to these.
cudl_sources = []
cudl_generated_headers = []
cli_sources = []
cli_commands = []

subdir('loader/registry')
subdir('loader/registry/headers')
subdir('loader/abi')
subdir('include/cudl')
subdir('loader/base')
subdir('loader/arch')
subdir('loader/code')
subdir('loader/bridges')
subdir('loader')
subdir('loader/nvml')
subdir('src/driver')
subdir('src/toolkit')
subdir('src/occupancy')
subdir('src/compile')
subdir('src/runtime')
subdir('src/target')
subdir('src')
subdir('src/dropin')
subdir('src/dropin/cudart')

# CUDA version ('11.4') -> the target that builds its simulated driver, and that library's path.
sim_drivers = {}
sim_driver_paths = {}
if with_simulator
  subdir('tools/sim')
endif
if with_tool
  subdir('tools/cli')
endif
subdir('tools/packaging')

cmocka = dependency('cmocka', required: tests_option)
if cmocka.found()
  subdir('docs/examples')
  subdir('tests')
endif
