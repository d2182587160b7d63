cmake_minimum_required(VERSION 3.17)
project(app C)

find_package(CUDAToolkit 12 REQUIRED)
add_executable(app app.c)
target_link_libraries(app PRIVATE CUDA::cuda_driver CUDA::nvrtc CUDA::nvml)
