arch_rows = custom_target('arch_rows',
  output: ['target_rows.c', 'limit_rows.c', 'card_rows.c'],
  command: [python, '-B', files('write_tables.py'), '@OUTPUT@'],
  depend_files: files('gpus.tsv', 'releases.tsv'),
)
arch_sources = files('limits.c', 'names.c', 'ptx_target.c', 'targets.c') + [arch_rows]
cudl_sources += arch_sources
