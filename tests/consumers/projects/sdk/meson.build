project('app', 'c')

cc = meson.get_compiler('c')
executable('app', 'app.c', dependencies: [
  cc.find_library('cuda', has_headers: 'cuda.h'), cc.find_library('nvrtc'), cc.find_library('nvidia-ml'),
])
