project('small', 'cuda', default_options: 'buildtype=release')
executable('small', '../../programs/small.cu',
  cuda_args: '-arch=sm_80', dependencies: dependency('cudl-cudart13'))
