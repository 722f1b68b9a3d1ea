# What the Python package loads: all of heat.h, and the few calls of MPI that Python cannot spell.
# It uses nothing of Python's, so one wheel serves every version.
add_library(heat_python MODULE bridge.c $<TARGET_OBJECTS:heat_run>)
heat_link_layers(heat_python heat_run)
set_target_properties(heat_python PROPERTIES
  LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/module/heat_mpi"
  INSTALL_RPATH_USE_LINK_PATH ON)

# So that PYTHONPATH=build/module finds the package without an install.
file(GLOB sources CONFIGURE_DEPENDS heat_mpi/*.py)
file(MAKE_DIRECTORY "${PROJECT_BINARY_DIR}/module/heat_mpi")
foreach(source IN LISTS sources)
  cmake_path(GET source FILENAME name)
  file(CREATE_LINK "${source}" "${PROJECT_BINARY_DIR}/module/heat_mpi/${name}" SYMBOLIC)
endforeach()

if(SKBUILD)
  install(TARGETS heat_python DESTINATION heat_mpi COMPONENT python)
  install(TARGETS heat_mpi DESTINATION "${SKBUILD_SCRIPTS_DIR}" COMPONENT python)
endif()
