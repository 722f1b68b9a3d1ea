# Host threads and vector instructions. Always built.
set(backend cpu)
set(BACKEND CPU)

file(GLOB sources CONFIGURE_DEPENDS backends/cpu*.c blocked/cpu*.c)

# GCC would not vectorise a choice between doubles, lest it raise a flag that nobody reads.
if(CMAKE_C_COMPILER_ID STREQUAL GNU)
  set_property(SOURCE backends/cpu.c APPEND PROPERTY COMPILE_OPTIONS -fno-trapping-math)
endif()

# Compilers stop at 256 bits on Intel's servers. The full width makes multigrid up to 20% faster.
check_c_compiler_flag(-mprefer-vector-width=512 HEAT_ACCEPTS_WIDE_VECTORS)
if(HEAT_ACCEPTS_WIDE_VECTORS AND CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  set_property(SOURCE backends/cpu.c APPEND PROPERTY COMPILE_OPTIONS -mprefer-vector-width=512)
endif()

target_link_libraries(heat_offload PUBLIC OpenMP::OpenMP_C)
heat_backend_build("by ${CMAKE_C_COMPILER_ID} ${CMAKE_C_COMPILER_VERSION} ${HEAT_CPU_FLAG}"
  ${sources})
