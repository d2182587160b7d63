# These call no driver. Of the loader they need only error.c, log.c and sized.c, and what those do.
occupancy_offline_sources = files(
  'advice.c',
  'architectures.c',
  'calculate.c',
  'clusters.c',
  'inputs.c',
  'inverses.c',
  'names.c',
  'prepared.c',
  'search.c',
)

cudl_sources += occupancy_offline_sources + files('live.c')

