# The CUDA back end, or its absence.
if(VOXHALO_CUDA)
  find_package(CUDAToolkit 12.0 QUIET)
endif()
if(NOT VOXHALO_CUDA OR NOT CUDAToolkit_FOUND OR NOT CUDAToolkit_NVCC_EXECUTABLE)
  message(STATUS "voxhalo: building for the CPU alone (CUDA 12 or later adds the GPU)")
  add_part(voxhalo_cuda src/kernels/gpu_absent.c)
  return()
endif()

if(NOT CMAKE_CUDA_COMPILER AND NOT DEFINED ENV{CUDACXX})
  set(CMAKE_CUDA_COMPILER ${CUDAToolkit_NVCC_EXECUTABLE})
endif()
if(NOT CMAKE_CUDA_ARCHITECTURES AND NOT DEFINED ENV{CUDAARCHS})
  # Machine code also runs on later minor versions (80 on 86 and 89); PTX covers later cards.
  if(CUDAToolkit_VERSION VERSION_GREATER_EQUAL 12.8)
    set(CMAKE_CUDA_ARCHITECTURES 75-real 80-real 90 100-real 120-real)
  else()
    set(CMAKE_CUDA_ARCHITECTURES 75-real 80-real 90)
  endif()
endif()
if(NOT CMAKE_CUDA_COMPILER_LOADED AND NOT VOXHALO_NVCC_WORKS)
  include(${CMAKE_CURRENT_LIST_DIR}/check_nvcc.cmake)
  voxhalo_check_nvcc()
  set(VOXHALO_NVCC_WORKS ON CACHE INTERNAL "")
endif()
set(CMAKE_CUDA_RUNTIME_LIBRARY None)
enable_language(CUDA)
message(STATUS "voxhalo: building with CUDA for ${CMAKE_CUDA_ARCHITECTURES}")

file(GLOB cuda_sources CONFIGURE_DEPENDS cuda/*.cu)
add_part(voxhalo_cuda ${cuda_sources})
set_target_properties(voxhalo_cuda PROPERTIES CUDA_STANDARD 17 CUDA_VISIBILITY_PRESET hidden)
target_compile_options(voxhalo_cuda PRIVATE
  --fmad=false --ftz=false --prec-div=true --prec-sqrt=true
  --threads=0 -Xfatbin=-compress-all -Xcompiler=-Wall
  "$<$<BOOL:${VOXHALO_WERROR}>:--Werror=all-warnings;-Xcompiler=-Werror>")
set(cuda_libraries CUDA::cudart_static stdc++)
