find_package(GTest REQUIRED)
find_program(XMP_PYTHON python3 REQUIRED)
find_file(XMP_LIT lit.py HINTS ${LLVM_INSTALL_PREFIX}/build/utils/lit REQUIRED)

add_executable(unit_tests
  unit/balance_test.cpp unit/edits_test.cpp unit/footprint_test.cpp unit/layout_test.cpp
  unit/polynomial_test.cpp unit/settings_test.cpp unit/survey_test.cpp)
target_link_libraries(unit_tests PRIVATE xmpdev_pure xmpcc_core GTest::gtest_main)
add_test(NAME unit COMMAND unit_tests)

foreach(suite compiler runtime)
  add_test(NAME lit/${suite} COMMAND ${XMP_PYTHON} ${XMP_LIT} -sv --no-progress-bar -Dbuild=${PROJECT_BINARY_DIR}
    -Dllvm=${LLVM_TOOLS_BINARY_DIR} -Dnvcc=${XMP_NVCC} ${CMAKE_CURRENT_SOURCE_DIR}/${suite})
endforeach()

set(same_as_serial ${XMP_PYTHON} ${PROJECT_SOURCE_DIR}/scripts/harness/same_as_serial.py --xmpcc $<TARGET_FILE:xmpcc>)
file(GLOB examples CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/examples/*.c)
foreach(example ${examples})
  get_filename_component(name ${example} NAME_WE)
  add_test(NAME examples/${name}
    COMMAND ${same_as_serial} --ranks 1,2,3,4 --on cpu,device,hybrid,auto,two-devices ${example})
endforeach()

file(GLOB programs CONFIGURE_DEPENDS programs/*)
foreach(program ${programs})
  get_filename_component(name ${program} NAME_WE)
  add_test(NAME programs/${name} COMMAND ${same_as_serial} ${program})
endforeach()

foreach(seed RANGE 1 3)
  set(program ${CMAKE_CURRENT_BINARY_DIR}/random${seed}.c)
  add_test(NAME random/${seed}/generate COMMAND ${XMP_PYTHON} ${CMAKE_CURRENT_SOURCE_DIR}/random_program.py ${seed} ${program})
  add_test(NAME random/${seed} COMMAND ${same_as_serial} --allow-warnings --ranks 2 --on cpu,two-devices ${program})
  set_tests_properties(random/${seed}/generate PROPERTIES FIXTURES_SETUP random${seed})
  set_tests_properties(random/${seed} PROPERTIES FIXTURES_REQUIRED random${seed})
endforeach()
