# The wheel's contents: the extension and the command, around one copy of the library.
enable_language(CXX)
find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module
  ${SKBUILD_SABI_COMPONENT})
find_package(nanobind CONFIG REQUIRED)

# Its own name keeps the loader from taking an installed libvoxhalo for it. Wheels hold no links.
set_target_properties(voxhalo_shared PROPERTIES OUTPUT_NAME voxhalo-python)
set_property(TARGET voxhalo_shared PROPERTY VERSION)
set_property(TARGET voxhalo_shared PROPERTY SOVERSION)

# Parsing nanobind's headers is most of the work, so its files and ours each compile as one.
set(CMAKE_UNITY_BUILD ON)
set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)
file(GLOB sources CONFIGURE_DEPENDS python/native/*.cpp)
nanobind_add_module(_native STABLE_ABI NB_SUPPRESS_WARNINGS NB_DOMAIN voxhalo ${sources})
target_link_libraries(_native PRIVATE voxhalo_shared)
target_compile_options(_native PRIVATE -Wall -Wextra -Wno-unused-parameter
  $<$<BOOL:${VOXHALO_WERROR}>:-Werror>)

get_target_property(command_libraries voxhalo LINK_LIBRARIES)
list(TRANSFORM command_libraries REPLACE voxhalo_static voxhalo_shared)
set_property(TARGET voxhalo PROPERTY LINK_LIBRARIES ${command_libraries})

add_custom_target(voxhalo_python DEPENDS _native voxhalo)
set_target_properties(_native voxhalo PROPERTIES INSTALL_RPATH $ORIGIN)
install(TARGETS _native voxhalo voxhalo_shared DESTINATION voxhalo)
install(FILES python/_voxhalo_command.py DESTINATION .)

include(cmake/notices.cmake)
