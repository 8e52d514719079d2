find_program(XMP_CLANG clang HINTS ${LLVM_TOOLS_BINARY_DIR} NO_DEFAULT_PATH REQUIRED)
execute_process(COMMAND ${MPI_C_COMPILER} -print-file-name=include
  OUTPUT_VARIABLE XMP_GCC_INCLUDES OUTPUT_STRIP_TRAILING_WHITESPACE)
configure_file(config.h.in configured/config.h @ONLY)
foreach(part memory dialects protocol)
  set(header ${PROJECT_SOURCE_DIR}/include/xmpdev/steal/${part}.h)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${header})
  file(READ ${header} text)
  string(REGEX REPLACE "#(include|pragma once)[^\n]*\n" "" text "${text}")
  string(APPEND XMP_STEAL_SOURCE "${text}")
endforeach()
configure_file(codegen/steal_source.h.in configured/codegen/steal_source.h @ONLY)

# Each layer may use those before it in its line. The second line needs Clang, and may use the first.
add_layer(xmpcc support STATIC LIBRARIES fmt::fmt LLVM)
add_layer(xmpcc directive STATIC USES support)
add_layer(xmpcc ir STATIC USES support LIBRARIES PkgConfig::ISL)
add_layer(xmpcc passes STATIC USES ir)
add_layer(xmpcc schedule STATIC USES passes)
add_layer(xmpcc codegen STATIC USES schedule)

add_layer(xmpcc frontend STATIC USES directive LIBRARIES clang-cpp)
add_layer(xmpcc sema STATIC USES frontend ir)
add_layer(xmpcc host STATIC USES sema)
add_layer(xmpcc analysis STATIC USES sema)
add_layer(xmpcc lower STATIC USES host analysis passes)
add_layer(xmpcc rewrite STATIC USES lower codegen)
add_layer(xmpcc driver STATIC USES rewrite)

target_include_directories(xmpcc_support PUBLIC ${CMAKE_CURRENT_BINARY_DIR}/configured)
target_include_directories(xmpcc_support SYSTEM PUBLIC ${LLVM_INCLUDE_DIRS})
# gcc 12 misreads the inline code of Clang's headers.
target_compile_options(xmpcc_frontend PUBLIC $<$<CXX_COMPILER_ID:GNU>:-Wno-nonnull>)
target_precompile_headers(xmpcc_frontend PRIVATE frontend/clang.h)
foreach(layer sema host analysis lower rewrite)
  target_precompile_headers(xmpcc_${layer} REUSE_FROM xmpcc_frontend)
endforeach()

# What the unit tests link.
add_library(xmpcc_core INTERFACE)
target_link_libraries(xmpcc_core INTERFACE xmpcc_directive xmpcc_codegen)

add_executable(xmpcc main.cpp)
target_link_libraries(xmpcc PRIVATE xmpcc_driver)
add_dependencies(xmpcc xmpdev)
file(MAKE_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
file(CREATE_LINK xmpcc ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/xmpc++ SYMBOLIC)
