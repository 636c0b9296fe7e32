# src/cpu is compiled once for each instruction set; a context picks among them at run time.
file(GLOB cpu_sources CONFIGURE_DEPENDS src/cpu/*.c)

macro(add_instruction_set name)
  add_part(voxhalo_${name} ${cpu_sources})
  precompile_headers(voxhalo_${name})
  string(TOUPPER ${name} upper_name)
  target_compile_definitions(voxhalo_${name} PRIVATE VH_ISA=${name} VH_ISA_${upper_name})
  # Without errno and traps, roots, roundings and choices can be vectorised; no value changes.
  target_compile_options(voxhalo_${name} PRIVATE -fno-math-errno -fno-trapping-math ${ARGN})
  # Otherwise the order of linking changes the speed of some loops by a fifth.
  target_compile_options(voxhalo_${name} PRIVATE -falign-functions=64)
endmacro()

macro(add_x86_instruction_set name)
  add_instruction_set(${name} -mavx2 -mfma -mbmi -mbmi2 -mpopcnt ${ARGN})
  target_compile_definitions(voxhalo_common PRIVATE VH_HAVE_${upper_name})
endmacro()

add_instruction_set(scalar)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  add_x86_instruction_set(avx2)
  # Beside AVX2, plain C only gives the tests their references, which it does on one thread. It is
  # optimised as for a release, so that this build can also check the hashes.
  if(VOXHALO_TESTS AND VOXHALO_SANITIZE STREQUAL thread)
    target_compile_options(voxhalo_scalar PRIVATE -fno-sanitize=thread -O3)
  endif()
  if(VOXHALO_AVX512)
    add_x86_instruction_set(avx512 -mavx512f -mavx512bw -mavx512dq -mavx512vl
      -mprefer-vector-width=512)
  endif()
endif()
