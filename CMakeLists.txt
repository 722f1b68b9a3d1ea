cmake_minimum_required(VERSION 3.22)
project(heat_mpi
  VERSION 0.2.0
  DESCRIPTION "Heat conduction on clusters of GPUs"
  LANGUAGES C)

# Kokkos comes as a CMake package for C++, and a language can be enabled only at file scope.
if(HEAT_KOKKOS)
  enable_language(CXX)
endif()

list(APPEND CMAKE_MODULE_PATH "${PROJECT_SOURCE_DIR}/src/cmake")
include(Compiler)
include(Dependencies)
include(Layers)

# From the bottom up. A layer can include only what it USES.
heat_add_layer(heat_base src/base USES heat_public m)
heat_add_layer(heat_comm src/comm USES heat_base MPI::MPI_C)
add_subdirectory(offload)
heat_add_layer(heat_decomposition decomposition
  USES heat_comm heat_offload heat::hwloc OpenMP::OpenMP_C)
heat_add_layer(heat_halo halo USES heat_decomposition)
heat_add_layer(heat_io io
  USES heat_comm HDF5::HDF5 heat::yaml heat::muparser heat_images OpenMP::OpenMP_C Threads::Threads)
heat_add_layer(heat_operator src/operator USES heat_halo heat_io)
heat_add_layer(heat_solver src/solver USES heat_operator)
heat_add_layer(heat_sim src/sim USES heat_solver)
heat_add_layer(heat_report src/report USES heat_sim)
heat_add_layer(heat_run src/run USES heat_report)

heat_add_shared_library(heat TOP heat_run)
heat_add_program(heat_mpi src/cli TOP heat_run)
add_subdirectory(python)
include(Install)

option(HEAT_TESTS "Build the tests and benchmarks" ON)
if(HEAT_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()

heat_print_backends()
