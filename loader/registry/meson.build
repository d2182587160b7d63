# -B keeps the source tree free of Python's caches.
generate = [python, '-B', files('generator/generate.py')]

# All that the generator reads, besides the table that it is given.
generator_files = files(
  'generator/declarations.py', 'generator/emit.py', 'generator/layout.py', 'generator/model.py',
  'generator/private_abi.py', 'generator/sdk_headers.py', 'generator/stand_ins.py',
  'cudart_views.tsv', 'driver_results.tsv', 'driver_views.tsv', 'nvml_results.tsv',
)
driver_registry = files('driver.tsv')
nvml_registry = files('nvml.tsv')
nvrtc_registry = files('nvrtc.tsv')
foreach library : ['cudart', 'driver', 'nvjitlink', 'nvml', 'nvrtc', 'nvvm']
  generator_files += files(library + '.tsv', library + '_constants.tsv', library + '_types.tsv')
endforeach
