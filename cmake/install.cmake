# What `cmake --install` installs. No file names the prefix, so the tree works wherever it is moved.
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)
set(staged ${PROJECT_BINARY_DIR}/packaging)

install(TARGETS voxhalo)
install(DIRECTORY include/voxhalo TYPE INCLUDE)

# For find_package. The static library is exported apart, as only its users need our dependencies.
set(config_directory ${CMAKE_INSTALL_LIBDIR}/cmake/voxhalo)
set_target_properties(voxhalo_shared PROPERTIES EXPORT_NAME voxhalo)
set_target_properties(voxhalo_static PROPERTIES EXPORT_NAME static)
foreach(kind shared static)
  install(TARGETS voxhalo_${kind} EXPORT voxhalo-${kind}
    INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
  install(EXPORT voxhalo-${kind} NAMESPACE voxhalo:: DESTINATION ${config_directory})
endforeach()
set(dependencies nifti2 isal jansson png z bz2 ${dicom_names})
list(TRANSFORM dependencies PREPEND -l OUTPUT_VARIABLE private_flags)
set(runtimes m -pthread)
if(dicom_names)
  list(APPEND private_flags -lstdc++)
  list(APPEND runtimes stdc++)
endif()
list(APPEND private_flags -lm -pthread)
set(cuda_version "")
if(cuda_libraries)
  set(cuda_version ${CUDAToolkit_VERSION_MAJOR}.${CUDAToolkit_VERSION_MINOR})
  list(APPEND private_flags [[-L${cudalibdir}]] -lcudart_static -lstdc++ -ldl -lrt)
  get_filename_component(cuda_directory ${CUDA_cudart_static_LIBRARY} DIRECTORY)
  set(cuda_variable "cudalibdir=${cuda_directory}\n")
endif()
configure_file(packaging/voxhalo-config.cmake.in ${staged}/voxhalo-config.cmake @ONLY)
# A project that uses something which has changed learns so from its compiler; the others build.
write_basic_package_version_file(${staged}/voxhalo-config-version.cmake
  COMPATIBILITY AnyNewerVersion)
install(FILES ${staged}/voxhalo-config.cmake ${staged}/voxhalo-config-version.cmake
  DESTINATION ${config_directory})

# For pkg-config.
list(JOIN private_flags " " private_flags)
file(RELATIVE_PATH libdir_to_includedir
  ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(packaging/voxhalo.pc.in ${staged}/voxhalo.pc @ONLY)
install(FILES ${staged}/voxhalo.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

string(TIMESTAMP date %Y-%m-%d UTC)
configure_file(packaging/voxhalo.1.in ${staged}/voxhalo.1 @ONLY)
install(FILES ${staged}/voxhalo.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)

install(FILES packaging/completion.bash
  DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions RENAME voxhalo)
install(FILES packaging/completion.zsh
  DESTINATION ${CMAKE_INSTALL_DATADIR}/zsh/site-functions RENAME _voxhalo)
install(FILES packaging/completion.fish
  DESTINATION ${CMAKE_INSTALL_DATADIR}/fish/vendor_completions.d RENAME voxhalo.fish)

install(FILES LICENSE TYPE DOC)
if(cuda_libraries)
  install(FILES packaging/NOTICE-CUDA TYPE DOC)
endif()
install(FILES examples/CMakeLists.txt examples/file_to_mask.c examples/device_buffer.c
  examples/slurm_array.sh examples/dask_blocks.py examples/dask_cohort.py
  DESTINATION ${CMAKE_INSTALL_DOCDIR}/examples)
