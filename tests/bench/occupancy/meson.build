# The peer is the newest cuda_occupancy.h among the references that the build was configured with.
newest_toolkit = run_command(python, '-c', '''
import os, pathlib
root = pathlib.Path(os.environ.get("CUDL_TEST_REFERENCES", "/nonexistent"))
found = [each.parent for each in root.glob("toolkits/*/include/cuda_occupancy.h")]
print(max(found, default="", key=lambda each: [int(n) for n in each.parent.name.split(".")]))
''', check: true).stdout().strip()

executable('bench_occupancy', 'occupancy.c',
  c_args: newest_toolkit == '' ? [] : ['-DHAVE_ORACLE', '-isystem', newest_toolkit],
  dependencies: bench_dep,
)
