code_sources = files(
  'archive.c', 'carry.c', 'carry_object.c', 'carry_wrapper.c', 'cubin.c', 'declarations.c', 'declarations_cubin.c',
  'declarations_ptx.c', 'detect.c', 'elf.c', 'embedded.c', 'fatbin.c', 'image.c', 'lower.c',
  'name_table.c', 'owner.c', 'ptx_lexer.c', 'ptx_variable.c', 'rewrite.c', 'rules.c', 'support.c',
  'unpack.c',
)

# Every static link takes most of this, and it runs beside a compiler that is a hundred times slower.
code_part = static_library('cudl-code', code_sources, cudl_generated_headers, kwargs: built_for_size)
