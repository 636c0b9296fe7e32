pkg_check_modules(CHECK REQUIRED IMPORTED_TARGET check)

# Test code compiles much sooner so, and most of a test's time is the library's.
add_compile_options($<$<NOT:$<CONFIG:Debug>>:-O1>)

# One program for each tests/unit/test_*.c; the other files there are their shared support.
file(GLOB programs CONFIGURE_DEPENDS unit/test_*.c)
file(GLOB support CONFIGURE_DEPENDS unit/*.c)
list(REMOVE_ITEM support ${programs})
add_library(test_support STATIC ${support})
target_include_directories(test_support PUBLIC unit)
target_link_libraries(test_support PUBLIC voxhalo_static voxhalo_base PkgConfig::CHECK)
if(VOXHALO_SANITIZE STREQUAL thread)
  set_source_files_properties(unit/harness.c unit/concurrency.c PROPERTIES
    COMPILE_DEFINITIONS VH_THREAD_SANITIZER)
  # It paints inputs before any thread sees them.
  set_source_files_properties(unit/patterns.c PROPERTIES COMPILE_OPTIONS -fno-sanitize=thread)
endif()

# The tests of steps add themselves at start-up. Nothing refers to them, so they cannot be an archive.
file(GLOB step_tests CONFIGURE_DEPENDS unit/steps/*.c)
add_library(test_step_files OBJECT ${step_tests})
target_link_libraries(test_step_files PUBLIC test_support)

function(add_program name source)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE test_step_files ${ARGN})
  add_test(NAME ${name} COMMAND ${name} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 77)
endfunction()

foreach(source ${programs})
  get_filename_component(name ${source} NAME_WE)
  add_program(${name} ${source})
  if(cuda_libraries AND name MATCHES "cuda")
    target_link_libraries(${name} PRIVATE CUDA::cudart_static)
    target_compile_definitions(${name} PRIVATE VH_HAVE_CUDA_API)
  endif()
endforeach()

# CTest starts the costliest tests first, so that no core waits for one at the end.
set_tests_properties(test_steps test_hashes test_host_faults test_concurrency PROPERTIES COST 1000)

# CTest hides what a passing test prints. These brief runs show as skipped what test_steps skips.
foreach(back_end avx2 avx512 cuda)
  add_test(NAME test_steps_${back_end} COMMAND test_steps ${back_end}
    WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  set_tests_properties(test_steps_${back_end} PROPERTIES
    SKIP_RETURN_CODE 77 ENVIRONMENT VOXHALO_TEST_EVERY=211)
  # The scripts build a test by its name.
  add_custom_target(test_steps_${back_end} DEPENDS test_steps)
endforeach()

add_test(NAME test_mesh_bytes COMMAND test_mesh bytes WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
add_custom_target(test_mesh_bytes DEPENDS test_mesh)

# Each test_cuda_NAME also runs as test_simulated_NAME, whose stand-in for a GPU keeps the linker
# from taking the library's own.
file(GLOB simulation CONFIGURE_DEPENDS unit/simulation/*.c)
add_library(test_simulation OBJECT ${simulation})
target_link_libraries(test_simulation PUBLIC test_support)
target_compile_definitions(test_simulation INTERFACE VH_SIMULATED_GPU)

list(FILTER programs INCLUDE REGEX "/test_cuda_[a-z_]+\\.c$")
foreach(source ${programs})
  get_filename_component(name ${source} NAME_WE)
  string(REPLACE _cuda_ _simulated_ name ${name})
  add_program(${name} ${source} test_simulation)
endforeach()
add_program(test_simulated_steps unit/test_steps.c test_simulation)

foreach(function allocate release pin unpin open_queue close_queue)
  target_link_options(test_cuda_faults PRIVATE LINKER:--wrap=vh_gpu_${function})
  target_link_options(test_simulated_faults PRIVATE LINKER:--wrap=vh_gpu_${function})
endforeach()

target_link_options(test_cuda_fallbacks PRIVATE LINKER:--wrap=vh_backend_slabs)
target_link_options(test_simulated_fallbacks PRIVATE LINKER:--wrap=vh_backend_slabs)

# The command on the stand-in, for the tests of a batch that shares a GPU.
add_executable(voxhalo_simulated command/simulated_card.c
  $<TARGET_OBJECTS:voxhalo> $<TARGET_OBJECTS:test_simulation>)
add_dependencies(voxhalo_simulated voxhalo test_simulation)
target_link_libraries(voxhalo_simulated PRIVATE voxhalo_static voxhalo_base)
target_link_options(voxhalo_simulated PRIVATE LINKER:--wrap=vh_image_copy,--wrap=vh_context_report)

# The command as it inflates on aarch64 with an ISA-L before 2.32.
add_executable(voxhalo_zlib ${PROJECT_SOURCE_DIR}/src/io/gzip/inflate.c $<TARGET_OBJECTS:voxhalo>)
add_dependencies(voxhalo_zlib voxhalo)
target_compile_definitions(voxhalo_zlib PRIVATE VH_INFLATE_WITH_ZLIB=)
target_link_libraries(voxhalo_zlib PRIVATE voxhalo_static voxhalo_base)

# The command as it is built without DCMTK and OpenJPEG.
add_executable(voxhalo_without_dicom
  ${PROJECT_SOURCE_DIR}/src/io/dicom/libraries/absent.c $<TARGET_OBJECTS:voxhalo>)
add_dependencies(voxhalo_without_dicom voxhalo)
target_link_libraries(voxhalo_without_dicom PRIVATE voxhalo_static voxhalo_base)
target_link_options(voxhalo_without_dicom PRIVATE LINKER:--as-needed)

# Programs named test_*_faults, and voxhalo_faulty, can make calls to the system fail.
file(GLOB injector CONFIGURE_DEPENDS unit/faults/*.c)
add_library(test_injector OBJECT ${injector})
# A sanitizer calls malloc before it is ready for instrumented code.
target_compile_options(test_injector PRIVATE -fno-sanitize=all -fno-builtin)
set(wrapped
  pthread_create open fopen pread write fwrite fputs fflush close fclose rename link mkdir
  fsync flock)
list(TRANSFORM wrapped PREPEND LINKER:--wrap=)
target_link_options(test_injector INTERFACE ${wrapped})

get_directory_property(targets BUILDSYSTEM_TARGETS)
list(FILTER targets INCLUDE REGEX "^test_.*_faults$")
foreach(name ${targets})
  target_link_libraries(${name} PRIVATE test_injector)
endforeach()

# It is run thousands of times, and starts far sooner without CUDA and DCMTK, which it never uses.
add_executable(voxhalo_faulty command/planned_fault.c ${PROJECT_SOURCE_DIR}/src/kernels/gpu_absent.c
  ${PROJECT_SOURCE_DIR}/src/io/dicom/libraries/absent.c $<TARGET_OBJECTS:voxhalo>)
add_dependencies(voxhalo_faulty voxhalo)
target_link_libraries(voxhalo_faulty PRIVATE
  test_injector voxhalo_static voxhalo_base)
target_link_options(voxhalo_faulty PRIVATE LINKER:--wrap=main,--as-needed)
