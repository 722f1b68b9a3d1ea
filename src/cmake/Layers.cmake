# One target for each folder. A layer sees only the headers of the layers that it uses, so an
# include that points the wrong way does not compile.

add_library(heat_public INTERFACE)
target_include_directories(heat_public INTERFACE "${PROJECT_SOURCE_DIR}/src/include")

# Lets a layer, and those that use it, write #include "FOLDER/header.h". The folder's parent would
# show all other layers too, so the search path gets a directory with one link in it.
function(heat_export_headers name folder)
  set(view "${PROJECT_BINARY_DIR}/layers/${name}")
  cmake_path(GET folder FILENAME link)
  file(MAKE_DIRECTORY "${view}")
  file(CREATE_LINK "${PROJECT_SOURCE_DIR}/${folder}" "${view}/${link}" SYMBOLIC)
  target_include_directories(${name} PUBLIC "${view}")
endfunction()

# heat_add_layer(NAME FOLDER USES target…): a static library of every C file below FOLDER.
function(heat_add_layer name folder)
  cmake_parse_arguments(PARSE_ARGV 2 layer "" "" USES)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/${folder}/*.c")
  add_library(${name} STATIC ${sources})
  heat_export_headers(${name} ${folder})
  target_link_libraries(${name} PUBLIC ${layer_USES})
endfunction()

# Links all layers from TOP down into a shared object that exports the functions marked HEAT_API,
# and nothing of the runtimes that come with them.
function(heat_link_layers name top)
  set(exports "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/exports.map")
  target_link_libraries(${name} PUBLIC MPI::MPI_C PRIVATE ${top})
  target_link_options(${name} PRIVATE "LINKER:--version-script=${exports}")
  set_target_properties(${name} PROPERTIES LINKER_LANGUAGE C LINK_DEPENDS "${exports}")
endfunction()

# heat_add_shared_library(NAME TOP layer): such an object, for programs to link.
function(heat_add_shared_library name)
  cmake_parse_arguments(PARSE_ARGV 1 library "" TOP "")
  add_library(${name} SHARED $<TARGET_OBJECTS:${library_TOP}>)
  add_library(heat_mpi::${name} ALIAS ${name})
  target_include_directories(${name} INTERFACE
    "$<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/src/include>")
  heat_link_layers(${name} ${library_TOP})
  set_target_properties(${name} PROPERTIES
    VERSION ${PROJECT_VERSION}
    SOVERSION ${PROJECT_VERSION_MAJOR})
endfunction()

# heat_add_program(NAME FOLDER TOP layer): a program that sees heat.h alone, like any user of the
# library. The layers are linked in, so that it is one file to copy to a cluster.
function(heat_add_program name folder)
  cmake_parse_arguments(PARSE_ARGV 2 program "" TOP "")
  add_library(${name}_layers INTERFACE)
  target_link_libraries(${name}_layers INTERFACE heat_public MPI::MPI_C $<LINK_ONLY:${program_TOP}>)
  file(GLOB sources CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/${folder}/*.c")
  add_executable(${name} ${sources})
  target_link_libraries(${name} PRIVATE ${name}_layers)
endfunction()
