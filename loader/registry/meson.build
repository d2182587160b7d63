# -B keeps the source tree free of Python's caches.
generate = [python, '-B', files('generate.py')]
generator_files = files('emit.py', 'model.py')
driver_registry = files('driver.tsv')
