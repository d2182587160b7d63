cli_sources += files(
  'audit.c', 'command.c', 'devices.c', 'doctor.c', 'input.c', 'json.c', 'listing.c', 'main.c',
  'symbols.c', 'test_kernel.c', 'tool_output.c',
)
cli_sources += files('lower.c', 'output.c')
cli_commands = ['doctor', 'devices', 'symbols', 'audit', 'lower'] + cli_commands

configure_file(
  output: 'commands.h',
  configuration: {'CLI_COMMANDS(X)': 'X(' + ') X('.join(cli_commands) + ')'},
)

console_source = files(system_dir / 'console.c')
cudl_tool = executable('cudl', cli_sources, console_source,
  dependencies: cudl_internal_dep, install: true)
