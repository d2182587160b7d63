cmake_minimum_required(VERSION 3.16)
project(consumer C)

find_package(cudl 1.0 REQUIRED)

add_executable(api ../api.c)
target_link_libraries(api PRIVATE cudl::cudl)

add_executable(dropin ../dropin.c)
target_link_libraries(dropin PRIVATE cudl::dropin)

add_executable(api_static ../api.c)
target_link_libraries(api_static PRIVATE cudl::cudl_static)

add_executable(dropin_static ../dropin.c)
target_link_libraries(dropin_static PRIVATE cudl::dropin_static)
