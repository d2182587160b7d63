# It takes an installed cudl, or else the one that subprojects/cudl.wrap names.
project('consumer', 'c')

static = get_option('prefer_static')
cudl = dependency('cudl', version: '>=1.0', static: static)
dropin = dependency('cudl-dropin', static: static)

executable('api', '../api.c', dependencies: cudl, install: true)
executable('dropin', '../dropin.c', dependencies: dropin, install: true)
