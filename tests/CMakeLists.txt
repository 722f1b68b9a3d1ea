# bench/NAME.c          a benchmark, built as heat_NAME
# fuzz/fuzz_NAME.c      a libFuzzer target, built with HEAT_FUZZ
# unit/test_NAME.c      a cmocka program; test_NAME_mpi.c runs on 4 ranks
# system/test_NAME.py   drives the executable through pytest

# Open MPI and hwloc's plug-ins leak from code that is unloaded by the time anyone looks, so no
# suppression can name it. Leaks are therefore looked for under MPICH only.
if(HEAT_SANITIZE)
  set(leaks 0)
  if(MPI_C_LIBRARIES MATCHES mpich)
    set(leaks 1)
  endif()
  message(STATUS "The tests run with detect_leaks=${leaks}")
  # UCX, under MPICH, patches mmap as it loads, and crashes where clang's sanitizer has its own.
  set(sanitizer_environment HWLOC_PLUGINS_BLACKLIST=hwloc_gl,hwloc_opencl,hwloc_pci
    UCX_MEM_EVENTS=no
    ASAN_OPTIONS=detect_leaks=${leaks}:allocator_may_return_null=1:exitcode=99:verify_asan_link_order=0
    UBSAN_OPTIONS=print_stacktrace=1:exitcode=99)
  if(MPI_C_LIBRARIES MATCHES mpich AND NOT HEAT_FUZZ)
    # Python and the launcher load it too, and they have no sanitizer.
    add_library(patient_ucx MODULE patient_ucx.c)
    target_compile_options(patient_ucx PRIVATE -fno-sanitize=all)
    target_link_options(patient_ucx PRIVATE -fno-sanitize=all)
    target_link_libraries(patient_ucx PRIVATE ${CMAKE_DL_LIBS})
    list(APPEND sanitizer_environment LD_PRELOAD=$<TARGET_FILE:patient_ucx>)
  endif()
endif()

# heat_add_test(NAME RANKS command…)
function(heat_add_test name ranks)
  add_test(NAME ${name} COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/launch" ${ranks} ${ARGN})
  set(environment "HEAT_MPI=${PROJECT_BINARY_DIR}/heat_mpi" "HEAT_BUILD_DIR=${PROJECT_BINARY_DIR}")
  if(MPIEXEC_EXECUTABLE)
    list(APPEND environment "HEAT_MPIEXEC=${MPIEXEC_EXECUTABLE}")
  endif()
  list(APPEND environment ${sanitizer_environment})
  set_tests_properties(${name} PROPERTIES ENVIRONMENT "${environment}" TIMEOUT 900)
endfunction()

# Stands in for a group of tests that cannot run, and tells tests/run what to install.
function(heat_skip_tests name missing reason)
  heat_note_missing(${missing})
  add_test(NAME ${name} COMMAND "${CMAKE_COMMAND}" -E echo "SKIPPED all ${name} tests: ${reason}")
  set_tests_properties(${name} PROPERTIES SKIP_REGULAR_EXPRESSION SKIPPED)
endfunction()

# Sets HEAT_PYTHON to the first Python that has the tests' modules.
function(heat_find_python)
  foreach(python "$ENV{HEAT_PYTHON}" "${PROJECT_BINARY_DIR}/python/bin/python3" /usr/bin/python3
                 python3)
    if(python AND NOT HEAT_PYTHON)
      execute_process(COMMAND "${python}" -c "import importlib.util, sys; \
sys.exit(not all(map(importlib.util.find_spec, sys.argv[1:])))" ${ARGN}
        RESULT_VARIABLE failed ERROR_QUIET)
      if(NOT failed)
        set(HEAT_PYTHON "${python}" CACHE STRING "The Python of the system tests" FORCE)
      endif()
    endif()
  endforeach()
endfunction()

file(GLOB benchmarks CONFIGURE_DEPENDS bench/*.c)
foreach(source IN LISTS benchmarks)
  cmake_path(GET source STEM name)
  add_executable(heat_${name} "${source}")
  target_link_libraries(heat_${name} PRIVATE heat_run)
  set_target_properties(heat_${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}")
endforeach()
add_subdirectory(bench/hypre)

# As a test, a fuzzer runs briefly from a fixed seed. It adds to the first folder only.
if(HEAT_FUZZ)
  file(GLOB fuzzers CONFIGURE_DEPENDS fuzz/fuzz_*.c)
  add_custom_target(fuzzers)
endif()
foreach(source IN LISTS fuzzers)
  cmake_path(GET source STEM program)
  string(REPLACE fuzz_ "" name ${program})
  add_executable(${program} "${source}")
  target_link_libraries(${program} PRIVATE heat_io -fsanitize=fuzzer)
  add_dependencies(fuzzers ${program})
  file(MAKE_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}/corpus/${name}")
  heat_add_test(fuzz/${name} 1 $<TARGET_FILE:${program}> -seed=1 -runs=5000 corpus/${name}
    "${CMAKE_CURRENT_SOURCE_DIR}/fuzz/corpus/${name}")
endforeach()

heat_find_library(cmocka cmocka.h cmocka)
if(TARGET heat::cmocka)
  file(GLOB units CONFIGURE_DEPENDS unit/test_*.c)
  if(TARGET heat_kokkos)
    file(GLOB kokkos_units CONFIGURE_DEPENDS unit/test_kokkos*.cpp)
  endif()
else()
  heat_skip_tests(unit cmocka "cmocka is not installed")
endif()
foreach(source IN LISTS units kokkos_units)
  cmake_path(GET source STEM program)
  add_executable(${program} "${source}")
  target_link_libraries(${program} PRIVATE heat_run heat::cmocka)
  if(source IN_LIST kokkos_units)
    target_link_libraries(${program} PRIVATE Kokkos::kokkos)
    target_compile_features(${program} PRIVATE cxx_std_17)
  endif()
  string(REPLACE test_ unit/ name ${program})
  if(name MATCHES "_mpi$")
    heat_add_test(${name} 4 $<TARGET_FILE:${program}>)
  else()
    heat_add_test(${name} 1 $<TARGET_FILE:${program}>)
  endif()
endforeach()

# The blocked kernels are teams of up to 512 threads. On its devices on the host, LLVM gives so many
# only when told to.
get_property(built GLOBAL PROPERTY HEAT_BACKEND_NOTES)
if(TEST unit/blocked AND built MATCHES "openmp [^\n]* for host")
  set_property(TEST unit/blocked APPEND PROPERTY ENVIRONMENT
    OMP_NUM_THREADS=512 KMP_TEAMS_THREAD_LIMIT=512)
endif()

# The tests of how many messages a run sends preload this.
add_library(message_counter MODULE system/message_counter.c)
target_link_libraries(message_counter PRIVATE MPI::MPI_C)
set_target_properties(message_counter PROPERTIES LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}")

set(modules pytest h5py numpy scipy matplotlib PIL tifffile yaml)
heat_find_python(${modules})
if(HEAT_PYTHON)
  file(GLOB scripts CONFIGURE_DEPENDS system/test_*.py)
  if(HEAT_SANITIZE) # its runtime cannot join a Python that has started without it
    list(FILTER scripts EXCLUDE REGEX "/test_python\\.py$")
  endif()
else()
  list(JOIN modules ", " modules)
  heat_skip_tests(system python "no Python has ${modules}")
endif()
foreach(script IN LISTS scripts)
  cmake_path(GET script STEM name)
  string(REPLACE test_ system/ name ${name})
  heat_add_test(${name} 1 "${HEAT_PYTHON}" -m pytest -q -rfEs -p no:cacheprovider "${script}")
  # pytest's status when every test of the file was left out.
  set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 5)
endforeach()
