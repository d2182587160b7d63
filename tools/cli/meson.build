cli_sources += files(
  'command.c', 'devices.c', 'doctor.c', 'input.c', 'json.c', 'lower.c', 'main.c', 'output.c',
  'symbols.c', 'test_kernel.c', 'tool_output.c',
  'audit/audit.c', 'audit/binary.c', 'audit/calls.c', 'audit/device_code.c', 'audit/listing.c',
  'audit/needs.c', 'audit/report.c', 'audit/runtime.c', 'audit/windows_binary.c',
)
cli_sources += custom_target(
  input: meson.project_source_root() / 'loader/registry/open_cudart_exports.tsv',
  output: 'runtime_calls.h',
  command: [python, '-B', files('audit/write_runtime_calls.py'), '@INPUT@', '@OUTPUT@'],
)
cli_sources += [files('management.c'), sdk_headers]
cli_commands = ['doctor', 'devices', 'symbols', 'audit', 'lower'] + cli_commands

configure_file(
  output: 'commands.h',
  configuration: {'CLI_COMMANDS(X)': 'X(' + ') X('.join(cli_commands) + ')'},
)

console_source = files(system_dir / 'console.c')
cudl_tool = executable('cudl', cli_sources, console_source,
  link_with: dropins['nvml'], dependencies: cudl_internal_dep, install: true)
