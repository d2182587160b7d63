cli_sources += files('input.c', 'json.c', 'main.c', 'symbols.c')
cli_commands = ['symbols'] + cli_commands

configure_file(
  output: 'commands.h',
  configuration: {'CLI_COMMANDS(X)': 'X(' + ') X('.join(cli_commands) + ')'},
)

cudl_tool = executable('cudl', cli_sources, dependencies: cudl_internal_dep, install: true)
