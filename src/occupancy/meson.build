# These call no driver. They need only loader/base and loader/arch.
occupancy_offline_sources = files(
  'advice.c',
  'calculate.c',
  'clusters.c',
  'inputs.c',
  'inverses.c',
  'lookup_tables.c',
  'search.c',
)

cudl_sources += occupancy_offline_sources + files('driver_query.c')

occupancy_cli_dir = meson.project_source_root() / 'tools/cli/occupancy'
occupancy_log_reader = files(
  occupancy_cli_dir / 'build_log.c',
  occupancy_cli_dir / 'log_cursor.c',
  occupancy_cli_dir / 'log_figures.c',
  occupancy_cli_dir / 'log_merge.c',
  occupancy_cli_dir / 'log_names.c',
)
cli_sources += occupancy_log_reader + files(
  occupancy_cli_dir / 'charts.c',
  occupancy_cli_dir / 'curves.c',
  occupancy_cli_dir / 'fields.c',
  occupancy_cli_dir / 'gpu_list.c',
  occupancy_cli_dir / 'occupancy.c',
  occupancy_cli_dir / 'phrases.c',
  occupancy_cli_dir / 'plot.c',
  occupancy_cli_dir / 'report.c',
  occupancy_cli_dir / 'request.c',
  occupancy_cli_dir / 'text.c',
)
cli_commands += 'occupancy'
