# What stands in for NVIDIA's libraries. None of it is part of libcudl.

dropins = {}
foreach library, registry : {'nvml': nvml_registry, 'nvrtc': nvrtc_registry}
  dropins += {library: static_library('cudl-dropin-' + library,
    custom_target(
      output: library + '_dropin.c',
      command: [generate, 'stand-in', registry, '@OUTPUT@'],
      depend_files: generator_files,
    ),
    sdk_headers,
    include_directories: private_inc,
    c_args: ['-Os', '-fno-lto'],
    gnu_symbol_visibility: 'hidden',
    pic: true,
    build_by_default: standalone,
    install: standalone,
  )}
endforeach

# The way from the tool's folder to the private folders, so that an installed tree can be moved.
private_dir = get_option('libdir') / 'cudl'
private_dir_from_tool = get_option('prefix') / private_dir
if not get_option('bindir').startswith('/') and not private_dir.startswith('/')
  private_dir_from_tool = private_dir
  foreach part : get_option('bindir').split('/')
    private_dir_from_tool = part in ['', '.'] ? private_dir_from_tool : '..' / private_dir_from_tool
  endforeach
endif

if with_sdk
  subdir('sdk')
endif
with_run = with_tool and not windows
if with_run or with_sdk
  subdir('cuda')
endif
