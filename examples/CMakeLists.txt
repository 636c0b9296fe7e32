# A project of its own, which uses an installed voxhalo:
#   cmake -S examples -B build-examples -DCMAKE_PREFIX_PATH=PREFIX && cmake --build build-examples
cmake_minimum_required(VERSION 3.22)
project(voxhalo_examples LANGUAGES C)

find_package(voxhalo 0.2 REQUIRED)

add_executable(file_to_mask file_to_mask.c)
target_link_libraries(file_to_mask PRIVATE voxhalo::voxhalo)

# Only for this program's own CUDA calls: using voxhalo needs no toolkit.
find_package(CUDAToolkit QUIET)
if(CUDAToolkit_FOUND)
  add_executable(device_buffer device_buffer.c)
  target_link_libraries(device_buffer PRIVATE voxhalo::voxhalo CUDA::cudart_static)
else()
  message(STATUS "No CUDA toolkit was found, so device_buffer is left out")
endif()
