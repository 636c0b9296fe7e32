# The licences of the other projects whose code the wheel holds.
set(notices ${SKBUILD_METADATA_DIR}/licenses)

function(add_notices name)
  file(GLOB found LIST_DIRECTORIES false ${ARGN})
  if(NOT found)
    message(WARNING "The licence of ${name} was not found. Add it before you pass the wheel on.")
  endif()
  foreach(file ${found})
    file(REAL_PATH ${file} file)
    install(FILES ${file} DESTINATION ${notices}/${name})
  endforeach()
endfunction()

if(cuda_libraries)
  install(FILES packaging/NOTICE-CUDA DESTINATION ${notices})
endif()

# What auditwheel copies in, from where Debian, and Fedora, SUSE or Arch, keep their licences.
set(debian /usr/share/doc)
set(others /usr/share/licenses)
add_notices(isa-l ${debian}/libisal-dev/copyright ${others}/isa-l*/* ${others}/libisal*/*)
add_notices(jansson ${debian}/libjansson-dev/copyright ${others}/*jansson*/*)
add_notices(libpng ${debian}/libpng-dev/copyright ${others}/libpng/* ${others}/libpng16*/*)
add_notices(nifticlib ${debian}/libnifti2-dev/copyright ${others}/*nifti*/*)
add_notices(bzip2 ${debian}/libbz2-dev/copyright ${others}/*bz*2*/*)
if(dicom_names)
  add_notices(dcmtk ${debian}/libdcmtk-dev/copyright ${others}/*dcmtk*/*)
  add_notices(openjpeg ${debian}/libopenjp2-7-dev/copyright ${others}/openjpeg2*/*
    ${others}/libopenjp2*/*)
  # DCMTK links these.
  add_notices(libxml2 ${debian}/libxml2/copyright ${others}/libxml2*/*)
  add_notices(icu ${debian}/libicu[0-9]*/copyright ${others}/*icu*/*)
  add_notices(xz ${debian}/liblzma5/copyright ${others}/xz*/* ${others}/liblzma*/*)
endif()

add_notices(nanobind ${nanobind_DIR}/../../nanobind-*.dist-info/licenses/*)

# nanobind compiles in tsl::robin_map, whose licence comes only as its headers' first comment.
find_file(ROBIN_MAP_HEADER tsl/robin_map.h HINTS ${nanobind_DIR}/../ext/robin_map/include REQUIRED)
file(READ ${ROBIN_MAP_HEADER} header)
string(FIND "${header}" "*/" length)
string(SUBSTRING "${header}" 0 ${length} licence)
string(REGEX REPLACE "(^/\\*|\n )\\* ?" "\n" licence "${licence}")
string(STRIP "${licence}" licence)
file(WRITE ${PROJECT_BINARY_DIR}/robin_map/LICENSE "${licence}\n")
add_notices(robin_map ${PROJECT_BINARY_DIR}/robin_map/LICENSE)
