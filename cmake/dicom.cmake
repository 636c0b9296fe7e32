# DCMTK and OpenJPEG for reading DICOM, or their absence.
set(dicom_folder src/io/dicom/libraries)
set(dicom_names dcmdata oflog ofstd dcmjpeg dcmjpls openjp2)
set(dicom_libraries "")
if(VOXHALO_DICOM)
  # DCMTK's own CMake file needs its programs to be installed, and its pkg-config file links all of
  # its 25 libraries.
  pkg_check_modules(OPENJPEG QUIET libopenjp2)
  find_path(DCMTK_INCLUDE_DIR dcmtk/dcmjpls/djcodecd.h)
  foreach(name ${dicom_names})
    find_library(DICOM_${name}_LIBRARY ${name} HINTS ${OPENJPEG_LIBRARY_DIRS})
    list(APPEND dicom_libraries ${DICOM_${name}_LIBRARY})
  endforeach()
endif()
if(NOT VOXHALO_DICOM OR NOT OPENJPEG_FOUND OR NOT DCMTK_INCLUDE_DIR
    OR dicom_libraries MATCHES NOTFOUND)
  message(STATUS "voxhalo: building without DICOM (libdcmtk-dev and libopenjp2-7-dev add it)")
  add_part(voxhalo_dicom ${dicom_folder}/absent.c)
  set(dicom_libraries "")
  set(dicom_names "")
  return()
endif()

enable_language(CXX)
message(STATUS "voxhalo: building with DICOM")
add_part(voxhalo_dicom ${dicom_folder}/dcmtk.cpp ${dicom_folder}/openjpeg.c)
target_include_directories(voxhalo_dicom SYSTEM PRIVATE
  ${DCMTK_INCLUDE_DIR} ${OPENJPEG_INCLUDE_DIRS})
set_target_properties(voxhalo_dicom PROPERTIES CXX_STANDARD 17 CXX_VISIBILITY_PRESET hidden)
target_compile_options(voxhalo_dicom PRIVATE
  "$<$<COMPILE_LANGUAGE:CXX>:-Wall;-Wextra;$<$<BOOL:${VOXHALO_WERROR}>:-Werror>>")
# At each start, the loader looks up 8,000 symbols for these, in the order of linking.
list(INSERT dicom_libraries 1 stdc++)
get_target_property(others voxhalo_base INTERFACE_LINK_LIBRARIES)
set_property(TARGET voxhalo_base PROPERTY INTERFACE_LINK_LIBRARIES ${dicom_libraries} ${others})
