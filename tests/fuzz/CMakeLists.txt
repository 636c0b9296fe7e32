# A project of its own, around the library, since it needs clang. scripts/fuzz builds and runs it.
cmake_minimum_required(VERSION 3.22)
project(voxhalo_fuzz LANGUAGES C)

set(VOXHALO_CUDA OFF CACHE BOOL "")
set(VOXHALO_SANITIZE address CACHE STRING "" FORCE)
set(CMAKE_SYSTEM_PROCESSOR any) # leaves only the plain C back end to compile
get_filename_component(root ${PROJECT_SOURCE_DIR}/../.. ABSOLUTE)
add_subdirectory(${root} library EXCLUDE_FROM_ALL)

foreach(property COMPILE_DEFINITIONS COMPILE_OPTIONS LINK_OPTIONS)
  get_directory_property(value DIRECTORY ${root} ${property})
  set_property(DIRECTORY PROPERTY ${property} ${value})
endforeach()

# The command without its main, and without the gallery's page, which is generated.
get_target_property(sources voxhalo SOURCES)
list(FILTER sources INCLUDE REGEX "/tools/")
list(FILTER sources EXCLUDE REGEX "/(main|gallery/page)\\.c$")
add_library(fuzz_support STATIC support.c text_header.c)
add_library(fuzz_command STATIC ${sources})
target_link_libraries(fuzz_support PUBLIC voxhalo_static voxhalo_base)
target_link_libraries(fuzz_command PUBLIC voxhalo_static voxhalo_base)

# The loops over voxels in src/cpu are sanitized, but tracing them would only slow the search.
target_compile_options(voxhalo_common PRIVATE -fsanitize=fuzzer-no-link)
target_compile_options(fuzz_command PRIVATE -fsanitize=fuzzer-no-link)

foreach(name chain dicom gzip list metaimage names nifti nrrd png stacks)
  add_executable(fuzz_${name} fuzz_${name}.c)
  target_link_libraries(fuzz_${name} PRIVATE fuzz_support)
  target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
endforeach()
target_link_libraries(fuzz_list PRIVATE fuzz_command)
