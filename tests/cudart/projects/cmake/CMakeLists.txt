cmake_minimum_required(VERSION 3.18)
project(small CUDA)
find_package(cudl REQUIRED)

add_executable(small ../../programs/small.cu)
set_target_properties(small PROPERTIES CUDA_SEPARABLE_COMPILATION ON)
target_link_libraries(small PRIVATE cudl::cudart13)
