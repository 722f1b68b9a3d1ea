# What each compiler needs for OpenMP offload.

set(HEAT_OPENMP_CUDA_ROOT "" CACHE PATH
  "The CUDA toolkit for clang's OpenMP offload; default: that of the ptxas on PATH")

option(HEAT_OPENMP_PRELINK "Link the OpenMP device code once, where the compiler can" ON)

# AMD's and Cray's compilers also call themselves Clang, but have offload drivers of their own.
execute_process(COMMAND "${CMAKE_C_COMPILER}" --version OUTPUT_VARIABLE banner ERROR_QUIET)
if(banner MATCHES "Cray")
  set(family cray)
elseif(banner MATCHES "AMD clang|AOMP")
  set(family amd)
elseif(CMAKE_C_COMPILER_ID STREQUAL Clang)
  set(family llvm)
else()
  set(family ${CMAKE_C_COMPILER_ID})
endif()

# LLVM 19 and 20 cannot read the images that CUDA 13's ptxas writes. The program links, and then
# crashes at start with "No images found compatible".
function(heat_openmp_find_cuda result why_not)
  find_program(ptxas ptxas HINTS "${HEAT_OPENMP_CUDA_ROOT}/bin" "${CUDAToolkit_BIN_DIR}"
    NO_CACHE)
  if(NOT ptxas OR (HEAT_OPENMP_CUDA_ROOT AND NOT EXISTS "${HEAT_OPENMP_CUDA_ROOT}/bin/ptxas"))
    set(${why_not} "no ptxas found (set HEAT_OPENMP_CUDA_ROOT to a CUDA toolkit)" PARENT_SCOPE)
    return()
  endif()
  execute_process(COMMAND "${ptxas}" --version OUTPUT_VARIABLE version)
  string(REGEX MATCH "release ([0-9]+)" version "${version}")
  if(CMAKE_MATCH_1 GREATER 12 AND CMAKE_C_COMPILER_VERSION VERSION_LESS 21)
    set(${why_not} "clang ${CMAKE_C_COMPILER_VERSION} cannot load what the ptxas of CUDA \
${CMAKE_MATCH_1} makes (set HEAT_OPENMP_CUDA_ROOT to a CUDA 12)" PARENT_SCOPE)
    return()
  endif()

  # Clang takes a folder for a toolkit only if it has an include/, which conda's lacks. So it is
  # shown a folder of links.
  file(REAL_PATH "${ptxas}" ptxas)
  cmake_path(GET ptxas PARENT_PATH bin)
  cmake_path(GET bin PARENT_PATH root)
  file(GLOB includes "${root}/targets/*/include")
  if(includes AND NOT EXISTS "${root}/include/cuda.h")
    list(GET includes 0 include)
    set(links "${CMAKE_CURRENT_BINARY_DIR}/cuda")
    file(MAKE_DIRECTORY "${links}")
    file(CREATE_LINK "${include}" "${links}/include" SYMBOLIC)
    foreach(part bin lib nvvm)
      file(CREATE_LINK "${root}/${part}" "${links}/${part}" SYMBOLIC)
    endforeach()
    set(root "${links}")
  endif()
  set(${result} "${root}" PARENT_SCOPE)
endfunction()

# Cray's wrapper takes the device from a module. Without one it compiles for the host, and links.
function(heat_openmp_check_cray targets result why_not)
  list(TRANSFORM targets REPLACE ":.*" "")
  list(TRANSFORM targets REPLACE "^gfx" amd_gfx)
  list(TRANSFORM targets REPLACE "^sm_" nvidia)
  if("$ENV{CRAY_ACCEL_TARGET}" IN_LIST targets)
    set(${result} TRUE PARENT_SCOPE)
  endif()
  list(GET targets -1 target)
  string(REPLACE _ - module craype-accel-${target})
  set(${why_not} "CRAY_ACCEL_TARGET is '$ENV{CRAY_ACCEL_TARGET}' (load the module ${module})"
    PARENT_SCOPE)
endfunction()

# Sets `result` to the flags for `targets`, or leaves it empty and says why. Sets `environment` to
# the command prefix that the device link needs.
function(heat_openmp_choose_flags targets result why_not)
  list(TRANSFORM targets PREPEND --offload-arch= OUTPUT_VARIABLE archs)
  set(flags "")
  set(why "${CMAKE_C_COMPILER_ID} is not known to offload to this device (set CC to clang 19, \
amdclang, nvc or Cray's cc)")

  if(HEAT_OPENMP_FLAGS)
    separate_arguments(flags UNIX_COMMAND "${HEAT_OPENMP_FLAGS}")
  elseif(family STREQUAL cray)
    heat_openmp_check_cray("${targets}" has_module why)
    if(has_module)
      set(flags -fopenmp)
    endif()
  elseif(family STREQUAL NVHPC AND HEAT_NVIDIA_ARCHS)
    list(TRANSFORM targets REPLACE sm_ cc)
    list(JOIN targets , targets)
    set(flags -mp=gpu -gpu=${targets},nofma)
  elseif(family MATCHES "^(amd|llvm)$" AND HEAT_AMD_ARCHS)
    set(flags -fopenmp ${archs} -foffload-lto ${HEAT_ROCM_FLAGS})
  elseif(family STREQUAL llvm AND HEAT_NVIDIA_ARCHS)
    set(cuda "")
    heat_openmp_find_cuda(cuda why)
    if(cuda)
      set(flags -fopenmp ${archs} -foffload-lto "--cuda-path=${cuda}" -Wno-unknown-cuda-version)
      # The device link ignores --cuda-path, and takes the first ptxas on PATH.
      set(environment "${CMAKE_COMMAND}" -E env "PATH=${cuda}/bin:$ENV{PATH}" PARENT_SCOPE)
    endif()
  elseif(family STREQUAL llvm)
    set(flags -fopenmp -fopenmp-targets=${CMAKE_SYSTEM_PROCESSOR}-pc-linux-gnu)
  endif()
  set(${result} "${flags}" PARENT_SCOPE)
  set(${why_not} "${why}" PARENT_SCOPE)
endfunction()

# Distributions keep LLVM's offload runtime beside the compiler, where neither the linker nor the
# loader looks.
if(family STREQUAL llvm)
  execute_process(COMMAND "${CMAKE_C_COMPILER}" -print-resource-dir
    OUTPUT_VARIABLE resources OUTPUT_STRIP_TRAILING_WHITESPACE)
  find_library(HEAT_OMPTARGET_LIBRARY omptarget HINTS "${resources}/../.."
    PATH_SUFFIXES ${CMAKE_SYSTEM_PROCESSOR}-unknown-linux-gnu)
endif()
if(HEAT_OMPTARGET_LIBRARY)
  cmake_path(GET HEAT_OMPTARGET_LIBRARY PARENT_PATH runtime)
  set(runtime_flags "-L${runtime}")
  set(HEAT_OMPTARGET_RPATH "LINKER:-rpath,${runtime}")
endif()

# Whether a program with a target region, which has `clauses`, compiles and links with `flags`.
function(heat_openmp_try flags clauses result)
  string(MD5 key "${CMAKE_C_COMPILER} ${flags} ${clauses} $ENV{CRAY_ACCEL_TARGET}")
  if(NOT HEAT_OPENMP_LINKS_${key})
    set(check "${PROJECT_BINARY_DIR}/openmp-check")
    file(WRITE "${check}.c"
      "int main(void) {\n int n = 1;\n#pragma omp target map(n) ${clauses}\n n--;\n return n;\n}\n")
    execute_process(
      COMMAND ${environment} "${CMAKE_C_COMPILER}" ${flags} ${runtime_flags} "${check}.c"
              -o "${check}"
      RESULT_VARIABLE failed OUTPUT_FILE "${check}.log" ERROR_FILE "${check}.log")
    if(NOT failed)
      set(HEAT_OPENMP_LINKS_${key} TRUE CACHE INTERNAL "")
    endif()
  endif()
  set(${result} ${HEAT_OPENMP_LINKS_${key}} PARENT_SCOPE)
endfunction()

# Gives heat_openmp what this compiler's dialect allows, and adds to `flags` what all files take.
function(heat_openmp_tune targets flags_name)
  set(flags ${${flags_name}})
  set(is_gpu TRUE)
  if(targets STREQUAL host)
    set(is_gpu FALSE)
  endif()
  set(macros "")
  if(HEAT_AMD_ARCHS)
    list(APPEND macros HEAT_OPENMP_FOR_AMD)
  elseif(HEAT_NVIDIA_ARCHS)
    list(APPEND macros HEAT_OPENMP_FOR_NVIDIA)
  endif()
  if(HEAT_OPENMP_PORTABLE OR NOT family MATCHES "^(amd|cray|llvm)$")
    list(APPEND macros HEAT_TEAM_PORTABLE)
  endif()
  # Before 19, clang hands each turn of a `teams loop` to one thread.
  if(family STREQUAL llvm AND CMAKE_C_COMPILER_VERSION VERSION_GREATER_EQUAL 19)
    list(APPEND macros HEAT_OPENMP_LOOP_TAKES_TEAMS)
  endif()

  # With this flag a `teams loop` has threads though its body calls a function. But it would make the
  # parallel region within a team's turn serial, so only the plain kernels get it.
  set(threads -fopenmp-assume-no-nested-parallelism)
  if(is_gpu AND family MATCHES "^(amd|cray|llvm)$" AND NOT HEAT_OPENMP_FLAGS)
    heat_openmp_try("${flags};${threads};-fopenmp-assume-no-thread-state" "" assumes)
    if(assumes)
      list(APPEND flags ${threads} -fopenmp-assume-no-thread-state)
    else()
      target_compile_definitions(heat_offload PUBLIC HEAT_OPENMP_PRESCRIPTIVE)
    endif()
  endif()
  if(threads IN_LIST flags)
    list(REMOVE_ITEM flags ${threads})
    set_property(SOURCE backends/openmp_kernels.c APPEND PROPERTY COMPILE_OPTIONS ${threads})
  endif()

  if(is_gpu AND family MATCHES "^(amd|llvm)$")
    heat_openmp_try("${flags}" "ompx_attribute(__attribute__((launch_bounds(64))))" has_attributes)
    if(has_attributes)
      list(APPEND macros HEAT_OPENMP_HAS_ATTRIBUTES)
    endif()
    # Copies of the kernels for the host would double the time of the build, and never run.
    set_property(SOURCE backends/openmp_kernels.c backends/openmp_chain.c
      blocked/openmp_blocker.c
      APPEND PROPERTY COMPILE_OPTIONS -fopenmp-offload-mandatory)
  endif()
  list(JOIN targets ", " named)
  target_compile_definitions(heat_openmp PRIVATE ${macros} HEAT_OPENMP_TARGETS="${named}")
  set(${flags_name} ${flags} PARENT_SCOPE)
endfunction()

# LLVM 19 can link the device code once, into an ordinary object. Otherwise each of the tests would
# optimise all kernels again. Sets `result` to that object, or leaves it empty.
function(heat_openmp_prelink targets flags result)
  if(NOT HEAT_OPENMP_PRELINK OR NOT HEAT_OMPTARGET_LIBRARY OR NOT family STREQUAL llvm OR
     CMAKE_C_COMPILER_VERSION VERSION_LESS 19)
    return()
  endif()
  # Later releases call the device's runtime libompdevice.a, and their driver adds it.
  set(libraries "")
  if(targets STREQUAL host)
    set(libraries -Xoffload-linker -lomp -Xoffload-linker -lm)
  elseif(EXISTS "${runtime}/libomptarget.devicertl.a")
    set(libraries -lomptarget.devicertl)
  endif()
  heat_openmp_try("-r;${flags};${libraries}" "" prelinks)
  if(NOT prelinks)
    return()
  endif()
  set(object "${CMAKE_CURRENT_BINARY_DIR}/openmp_linked.o")
  add_custom_command(OUTPUT "${object}"
    COMMAND ${environment} "${CMAKE_C_COMPILER}" -r -O3 -ffp-contract=off ${flags} ${runtime_flags}
            $<TARGET_OBJECTS:heat_openmp> ${libraries} -o "${object}"
    DEPENDS heat_openmp $<TARGET_OBJECTS:heat_openmp>
    COMMENT "Linking the OpenMP device code"
    COMMAND_EXPAND_LISTS VERBATIM)
  target_link_libraries(heat_offload PRIVATE "${HEAT_OMPTARGET_LIBRARY}")
  set(${result} "${object}" PARENT_SCOPE)
endfunction()

# Compiles `sources`, which alone get the offload flags. Sets `result` to what heat_offload must hold.
function(heat_openmp_compile targets flags sources result)
  add_library(heat_openmp OBJECT ${sources})
  target_include_directories(heat_openmp PRIVATE
    $<TARGET_PROPERTY:heat_offload,INCLUDE_DIRECTORIES>)
  target_compile_definitions(heat_openmp PRIVATE
    $<TARGET_PROPERTY:heat_offload,COMPILE_DEFINITIONS>)
  heat_openmp_tune("${targets}" flags)
  target_compile_options(heat_openmp PRIVATE ${flags})

  # For AMD, LLVM inlines nothing into a function as long as a tower, not even its barriers. Those
  # calls then need scratch memory.
  if(HEAT_AMD_ARCHS AND family MATCHES "^(amd|llvm)$")
    set(inlining -mllvm=-amdgpu-inline-max-bb=0 -Wno-unused-command-line-argument)
    heat_openmp_try("${flags};${inlining}" "" can_inline)
    if(can_inline)
      list(APPEND flags ${inlining})
    endif()
  endif()

  set(object "")
  heat_openmp_prelink("${targets}" "${flags}" object)
  set(${result} ${object} PARENT_SCOPE)
  if(NOT object)
    # The linker's wrapper passes over device code in a static library, and says nothing. So every
    # program is linked with the objects themselves.
    add_dependencies(heat_offload heat_openmp)
    target_link_libraries(heat_offload INTERFACE $<TARGET_OBJECTS:heat_openmp>)
    target_link_options(heat_offload INTERFACE ${flags} ${runtime_flags} ${HEAT_OMPTARGET_RPATH})
    set_property(GLOBAL PROPERTY HEAT_LINKER_LAUNCHER ${environment})
  endif()
endfunction()
