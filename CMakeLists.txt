cmake_minimum_required(VERSION 3.22)
file(STRINGS include/voxhalo/context.h version REGEX "^#define VH_VERSION_")
string(REGEX MATCHALL "[0-9]+" version "${version}")
list(JOIN version . version)
project(voxhalo VERSION ${version} LANGUAGES C
  DESCRIPTION "Filter and segment CT and MRI images on a CPU or a CUDA GPU")

option(VOXHALO_CUDA "Build the CUDA back end if a toolkit is found" ON)
option(VOXHALO_AVX512 "Build the AVX-512 back end on x86-64" ON)
option(VOXHALO_DICOM "Read DICOM if DCMTK and OpenJPEG are found" ON)
option(VOXHALO_TESTS "Build the tests (needs Check)" OFF)
option(VOXHALO_WERROR "Treat warnings as errors" $ENV{VOXHALO_WERROR})
option(VOXHALO_PRECOMPILE "Precompile the headers that most files include" $ENV{VOXHALO_PRECOMPILE})
set(VOXHALO_SANITIZE OFF CACHE STRING "Build with sanitizers: address (with UBSan) or thread")
set(VOXHALO_SANITIZE_LEVEL -Og CACHE STRING "The optimisation level of a build with sanitizers")

if(NOT CMAKE_BUILD_TYPE AND PROJECT_IS_TOP_LEVEL)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
# The build type of an enclosing project is its own affair, but having none must not slow us.
add_compile_options($<$<CONFIG:>:-O3>)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

# Contraction would let the compiler choose which products are rounded, and so change the bits.
# So would a -ffast-math from the user's flags or an enclosing project, which also loses NaN.
add_compile_options(
  "$<$<COMPILE_LANGUAGE:C>:-fno-fast-math;-ffp-contract=off>"
  "$<$<COMPILE_LANGUAGE:C>:-Wall;-Wextra;-Wshadow;-Wvla;-Wno-unused-parameter>"
  "$<$<AND:$<COMPILE_LANGUAGE:C>,$<BOOL:${VOXHALO_WERROR}>>:-Werror>")
add_compile_definitions(_GNU_SOURCE)
if(VOXHALO_SANITIZE)
  if(VOXHALO_SANITIZE STREQUAL address)
    set(sanitizers -fsanitize=address,undefined,float-cast-overflow -fno-sanitize-recover=all)
  elseif(VOXHALO_SANITIZE STREQUAL thread)
    set(sanitizers -fsanitize=thread)
  else()
    message(FATAL_ERROR "VOXHALO_SANITIZE is address, thread or OFF, not ${VOXHALO_SANITIZE}")
  endif()
  add_compile_options("$<$<COMPILE_LANGUAGE:C>:${sanitizers};-g1;${VOXHALO_SANITIZE_LEVEL}>")
  add_compile_definitions(VH_SANITIZED)
  add_link_options(${sanitizers})
endif()

find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
find_package(PNG REQUIRED)
find_package(ZLIB REQUIRED)
find_package(BZip2 REQUIRED)
pkg_check_modules(ISAL REQUIRED IMPORTED_TARGET libisal)
pkg_check_modules(JANSSON REQUIRED IMPORTED_TARGET jansson)
# Debian's NIFTIConfig.cmake names files that its packages lack, so find_package aborts.
find_path(NIFTI_INCLUDE_DIR nifti2_io.h PATH_SUFFIXES nifti REQUIRED)
find_library(NIFTI_LIBRARY nifti2 REQUIRED)

# What every part of the library is compiled and linked with.
add_library(voxhalo_base INTERFACE)
target_include_directories(voxhalo_base INTERFACE include src)
target_include_directories(voxhalo_base SYSTEM INTERFACE ${NIFTI_INCLUDE_DIR})
target_link_libraries(voxhalo_base INTERFACE
  Threads::Threads PNG::PNG ZLIB::ZLIB PkgConfig::ISAL PkgConfig::JANSSON ${NIFTI_LIBRARY} m)
target_link_libraries(voxhalo_base INTERFACE BZip2::BZip2)

set(objects "")
macro(add_part name)
  add_library(${name} OBJECT ${ARGN})
  target_link_libraries(${name} PRIVATE voxhalo_base)
  list(APPEND objects $<TARGET_OBJECTS:${name}>)
endmacro()

# Parsing this header, and with it immintrin.h, is a third of the work. Precompiling is an option,
# as clang-tidy and ccache cannot use the result without further settings.
function(precompile_headers name)
  if(VOXHALO_PRECOMPILE)
    target_precompile_headers(${name} PRIVATE <kernels/backend.h>)
  endif()
endfunction()

file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR} src/*.c)
list(FILTER sources EXCLUDE REGEX "^src/cpu/|/dicom/libraries/|gpu_absent\\.c$")
add_part(voxhalo_common ${sources})
precompile_headers(voxhalo_common)
list(FILTER sources INCLUDE REGEX "^src/(core|io|util)/") # These do not include it.
set_source_files_properties(${sources} PROPERTIES SKIP_PRECOMPILE_HEADERS ON)
include(cmake/recipes.cmake)
include(cmake/cpu.cmake)
include(cmake/cuda.cmake)
include(cmake/dicom.cmake)

add_library(voxhalo_static STATIC ${objects})
add_library(voxhalo_shared SHARED ${objects})
foreach(library voxhalo_static voxhalo_shared)
  target_include_directories(${library} PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
  target_link_libraries(${library} PRIVATE $<BUILD_INTERFACE:voxhalo_base> ${cuda_libraries})
  set_target_properties(${library} PROPERTIES OUTPUT_NAME voxhalo)
endforeach()
add_library(voxhalo::voxhalo ALIAS voxhalo_shared)
add_library(voxhalo::static ALIAS voxhalo_static)
# scripts/abi.py raises this number when it records a change that compiled programs cannot survive.
file(STRINGS packaging/abi.txt soversion REGEX "^library soversion: ")
string(REGEX MATCH "[0-9]+" soversion "${soversion}")
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS packaging/abi.txt)
set_target_properties(voxhalo_shared PROPERTIES
  VERSION ${soversion}.${PROJECT_VERSION_MINOR}.${PROJECT_VERSION_PATCH} SOVERSION "${soversion}")
target_link_options(voxhalo_shared PRIVATE
  LINKER:--version-script=${PROJECT_SOURCE_DIR}/cmake/exports.map)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS tools/*.c src/util/*.c)
add_executable(voxhalo ${sources})
include(cmake/gallery.cmake)
# Of src, the command sees util alone. It has its own copy, as the shared library exports none.
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/command_include)
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/src/util ${PROJECT_BINARY_DIR}/command_include/util SYMBOLIC)
target_include_directories(voxhalo PRIVATE ${PROJECT_BINARY_DIR}/command_include)
target_link_libraries(voxhalo PRIVATE voxhalo_static PkgConfig::JANSSON PkgConfig::ISAL ZLIB::ZLIB m)

if(SKBUILD AND PROJECT_IS_TOP_LEVEL)
  include(cmake/python.cmake)
else()
  include(cmake/install.cmake)
  if(PROJECT_IS_TOP_LEVEL)
    include(cmake/package.cmake)
  endif()
endif()

if(VOXHALO_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
