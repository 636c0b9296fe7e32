pkg_check_modules(CHECK REQUIRED IMPORTED_TARGET check)

# One program for each tests/unit/test_*.c; the other files there are their shared support.
file(GLOB programs CONFIGURE_DEPENDS unit/test_*.c)
file(GLOB support CONFIGURE_DEPENDS unit/*.c)
list(REMOVE_ITEM support ${programs})
add_library(test_support STATIC ${support})
target_link_libraries(test_support PUBLIC voxhalo_static voxhalo_base PkgConfig::CHECK)

foreach(source ${programs})
  get_filename_component(name ${source} NAME_WE)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE test_support)
  add_test(NAME ${name} COMMAND ${name})
  set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 77)
endforeach()

if(cuda_libraries)
  target_link_libraries(test_cuda_context PRIVATE CUDA::cudart_static)
  target_compile_definitions(test_cuda_context PRIVATE VH_HAVE_CUDA_API)
endif()
