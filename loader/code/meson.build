code_sources = files(
  'code.c', 'image.c',
)
cudl_sources += code_sources
