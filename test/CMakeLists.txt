find_program(XMP_PYTHON python3 REQUIRED)
find_file(XMP_LIT lit.py HINTS ${LLVM_INSTALL_PREFIX}/build/utils/lit REQUIRED)

# A build that has only the runtime is tested end to end.
if(NOT XMP_COMPILER)
  find_package(GTest REQUIRED)
  if(XMP_CUDART)
    add_subdirectory(support/simulated_gpu)
  endif()

  sources_in(unit unit)
  add_executable(unit_tests ${unit})
  target_link_libraries(unit_tests PRIVATE xmpdev_pure xmpcc_core GTest::gtest_main)
  compile_in_groups(unit_tests)
  add_test(NAME unit COMMAND unit_tests)
  # Only scripts/fuzz links it.
  add_library(fuzz_target OBJECT fuzz/directives.cpp)
  target_link_libraries(fuzz_target PRIVATE xmpcc_core)
  # Only scripts/bench links it.
  add_library(planning_benchmark OBJECT ${PROJECT_SOURCE_DIR}/bench/programs/planning.cpp)
  target_link_libraries(planning_benchmark PRIVATE xmpdev_pure)
endif()

foreach(suite builds compiler gpu runtime steal)
  add_test(NAME lit/${suite} COMMAND ${XMP_PYTHON} ${XMP_LIT} -sv --no-progress-bar -Dbuild=${PROJECT_BINARY_DIR}
    -Dllvm=${LLVM_TOOLS_BINARY_DIR} -Dnvcc=${XMP_NVCC} ${CMAKE_CURRENT_SOURCE_DIR}/${suite})
endforeach()

set(same_as_serial ${XMP_PYTHON} ${CMAKE_CURRENT_SOURCE_DIR}/support/same_as_serial.py --xmpcc $<TARGET_FILE:xmpcc>)
file(GLOB examples CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/examples/*.c ${PROJECT_SOURCE_DIR}/examples/*.cpp)
foreach(example ${examples})
  get_filename_component(name ${example} NAME_WE)
  add_test(NAME examples/${name}
    COMMAND ${same_as_serial} --ranks 1,4 --on cpu,device,hybrid,auto,two-devices ${example})
endforeach()
add_test(NAME examples/mesh_heat COMMAND ${same_as_serial} --on cpu,device,hybrid,auto,two-devices
  ${PROJECT_SOURCE_DIR}/examples/mesh_heat)

# --check must find nothing wrong with a correct program.
file(GLOB specification CONFIGURE_DEPENDS spec/*.c)
foreach(program ${examples} ${specification})
  get_filename_component(name ${program} NAME_WE)
  set(workers cpu)
  if(name MATCHES "^(coarrays|himeno|lattice_boltzmann|nbody|plasma|tree_search)$")
    set(workers hybrid)
  endif()
  add_test(NAME checked/${name} COMMAND ${same_as_serial} "--flags=--check --no-cuda -O0" --ranks 3 --on ${workers} ${program})
endforeach()

file(GLOB kernels CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/bench/programs/kernels/*.c)
foreach(kernel ${kernels})
  get_filename_component(name ${kernel} NAME_WE)
  add_test(NAME bench/${name} COMMAND ${same_as_serial} --ranks 2 --on cpu,hybrid ${kernel})
  set_tests_properties(bench/${name} PROPERTIES ENVIRONMENT CPATH=${PROJECT_SOURCE_DIR}/examples)
endforeach()

file(GLOB programs CONFIGURE_DEPENDS programs/* spec/*)
list(FILTER programs EXCLUDE REGEX "\\.h$")
foreach(program ${programs})
  file(RELATIVE_PATH name ${CMAKE_CURRENT_SOURCE_DIR} ${program})
  cmake_path(REMOVE_EXTENSION name)
  add_test(NAME ${name} COMMAND ${same_as_serial} ${program})
endforeach()

# A sample on two simulated GPUs. docs/developing.md tells how to run all programs there.
if(TARGET simulated_cudart)
  foreach(program ../examples/advection.c ../examples/nbody.c ../examples/power_method.c
      ../examples/unequal_nodes.c programs/atomics.c
      programs/blocked_products.c programs/fields.c programs/host_data.cpp programs/linked_structures.c programs/openmp_loops.c
      programs/other_files programs/reductions.c programs/spawns.c programs/wide_groups.c
      spec/coarray_strides.c)
    get_filename_component(name ${program} NAME_WE)
    add_test(NAME cuda/${name} COMMAND ${PROJECT_BINARY_DIR}/simulated-gpu/run --gpus 2 ${same_as_serial}
      --device cuda --flags=--devices=cuda --on device,hybrid,auto ${CMAKE_CURRENT_SOURCE_DIR}/${program})
  endforeach()
endif()

function(add_random_test generator seed program)
  set(name ${generator}/${seed})
  set(program ${CMAKE_CURRENT_BINARY_DIR}/${program})
  add_test(NAME ${name}/generate COMMAND ${XMP_PYTHON} ${CMAKE_CURRENT_SOURCE_DIR}/${generator}.py ${seed} ${program})
  add_test(NAME ${name} COMMAND ${same_as_serial} ${ARGN} ${program})
  set_tests_properties(${name}/generate PROPERTIES FIXTURES_SETUP ${name})
  set_tests_properties(${name} PROPERTIES FIXTURES_REQUIRED ${name})
endfunction()

foreach(seed RANGE 1 2)
  add_random_test(random_program ${seed} random${seed}.c --allow-warnings --ranks 2 --on cpu,two-devices)
  add_random_test(random_residency ${seed} residency${seed} --allow-warnings --ranks 1 --on device,hybrid,two-devices)
endforeach()
foreach(seed RANGE 1 3)
  add_random_test(random_distribution ${seed} distribution${seed} --allow-warnings --on cpu,hybrid)
endforeach()

# A sample of each language. docs/developing.md tells how to run more.
foreach(first 0 150)
  add_test(NAME random_habits/${first} COMMAND ${XMP_PYTHON} ${CMAKE_CURRENT_SOURCE_DIR}/random_soak.py
    --xmpcc $<TARGET_FILE:xmpcc> --first ${first} --count 6 --on 1:cpu,2:hybrid)
endforeach()

# PoCL 3.1 miscompiles their inner loops unless it is kept from running them in lockstep.
foreach(case 5091 6142 20008 21130 50282 50494)
  add_test(NAME random_habits/${case} COMMAND ${XMP_PYTHON} ${CMAKE_CURRENT_SOURCE_DIR}/random_soak.py
    --xmpcc $<TARGET_FILE:xmpcc> --first ${case} --count 1 --on 1:device)
endforeach()
# A clamp that only the last node's iterations reach, with an unsigned index.
add_test(NAME random_habits/30612 COMMAND ${XMP_PYTHON} ${CMAKE_CURRENT_SOURCE_DIR}/random_soak.py
  --xmpcc $<TARGET_FILE:xmpcc> --first 30612 --count 1 --on 3:cpu)

foreach(subject bundle manual observed/transfers observed/meshes observed/balancing observed/remote observed/hosts_over_tcp tutorial)
  add_test(NAME ${subject} COMMAND ${XMP_PYTHON} ${CMAKE_CURRENT_SOURCE_DIR}/${subject}.py)
  set_tests_properties(${subject} PROPERTIES SKIP_RETURN_CODE 77
    ENVIRONMENT "XMPCC=$<TARGET_FILE:xmpcc>;PYTHONPATH=${CMAKE_CURRENT_SOURCE_DIR}/support:${PROJECT_SOURCE_DIR}/bench")
endforeach()

# A test that hangs fails, instead of keeping the others' results back.
get_directory_property(all_tests TESTS)
set_tests_properties(${all_tests} PROPERTIES TIMEOUT 900)
