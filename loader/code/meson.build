code_sources = files(
  'archive.c', 'cubin.c', 'declarations.c', 'declarations_cubin.c', 'declarations_ptx.c',
  'detect.c', 'elf.c', 'embedded.c', 'fatbin.c', 'image.c', 'name_table.c', 'ptx_lexer.c',
  'ptx_variable.c', 'unpack.c',
)
cudl_sources += code_sources
