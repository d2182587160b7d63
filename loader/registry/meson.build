# -B keeps the source tree free of Python's caches.
generate = [python, '-B', files('generator/generate.py')]
generator_files = files('generator/emit.py', 'generator/model.py')
driver_registry = files('driver.tsv')
