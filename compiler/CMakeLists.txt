find_program(XMP_CLANG clang HINTS ${LLVM_TOOLS_BINARY_DIR} NO_DEFAULT_PATH REQUIRED)
execute_process(COMMAND ${MPI_C_COMPILER} -print-file-name=include
  OUTPUT_VARIABLE XMP_GCC_INCLUDES OUTPUT_STRIP_TRAILING_WHITESPACE)
configure_file(config.h.in config.h @ONLY)
foreach(part memory dialects protocol)
  set(header ${PROJECT_SOURCE_DIR}/include/xmpdev/steal/${part}.h)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${header})
  file(READ ${header} text)
  string(REGEX REPLACE "#(include|pragma once)[^\n]*\n" "" text "${text}")
  string(APPEND XMP_STEAL_SOURCE "${text}")
endforeach()
configure_file(emit/steal_source.h.in emit/steal_source.h @ONLY)

# The parts that need no Clang.
add_library(xmpcc_core STATIC
  directive/clauses.cpp directive/combined.cpp directive/cursor.cpp directive/parser.cpp
  driver/jobs.cpp driver/options.cpp
  emit/cpu_source.cpp emit/device_source.cpp emit/printer.cpp emit/sources.cpp emit/updates.cpp
  host/edits.cpp host/host_range.cpp
  kernel/accesses.cpp kernel/build.cpp kernel/check_dependences.cpp kernel/check_reductions.cpp
  kernel/coverage.cpp kernel/deepen_nest.cpp kernel/ir.cpp kernel/polynomial.cpp kernel/privatise.cpp
  kernel/promote_accumulators.cpp kernel/propagate_indices.cpp kernel/recognise_loops.cpp
  kernel/reduction_ops.cpp kernel/sink_declarations.cpp kernel/split_records.cpp kernel/structure_exits.cpp
  kernel/check_tasks.cpp kernel/check_updates.cpp kernel/unwrap_subscripts.cpp kernel/walk.cpp
  schedule/accumulators.cpp schedule/addresses.cpp schedule/contraction.cpp schedule/cost.cpp
  schedule/cpu_schedule.cpp schedule/cpu_tiles.cpp schedule/dispatch.cpp schedule/early_loads.cpp schedule/exact_functions.cpp
  schedule/gpu_reductions.cpp schedule/gpu_schedule.cpp schedule/gpu_tiles.cpp schedule/jam.cpp
  schedule/lane_values.cpp schedule/lanes.cpp schedule/overwrites.cpp schedule/partials.cpp schedule/pipeline.cpp
  schedule/stored_bounds.cpp schedule/streams.cpp schedule/strips.cpp schedule/survey.cpp
  schedule/value_ranges.cpp schedule/varying.cpp
  support/text.cpp)
target_include_directories(xmpcc_core PUBLIC . ${CMAKE_CURRENT_BINARY_DIR} ${PROJECT_SOURCE_DIR}/include/xmpdev)
target_include_directories(xmpcc_core SYSTEM PUBLIC ${LLVM_INCLUDE_DIRS})
target_link_libraries(xmpcc_core PUBLIC fmt::fmt LLVM)

add_executable(xmpcc
  driver/driver.cpp driver/main.cpp
  frontend/desugar.cpp frontend/folds.cpp frontend/macro_uses.cpp frontend/recording.cpp frontend/respelling.cpp
  frontend/scopes.cpp frontend/section_loops.cpp frontend/sections.cpp frontend/standard_types.cpp frontend/token_stream.cpp
  frontend/translate.cpp
  host/adjacent_loops.cpp host/alignment.cpp host/announcement.cpp host/announcers.cpp
  host/array_uses.cpp host/arrays.cpp host/builtin_calls.cpp
  host/captures.cpp host/changes.cpp host/coherence.cpp host/device_loop.cpp host/effects.cpp host/executable.cpp
  host/gmove.cpp host/heap_pointers.cpp host/hoisting.cpp host/insertions.cpp host/instances.cpp host/inventory.cpp
  host/library_calls.cpp host/liveness.cpp host/local_guards.cpp host/locator.cpp host/locator_cxx.cpp
  host/loop_reductions.cpp host/loops.cpp host/mapping.cpp host/nest.cpp host/operands.cpp host/overwriting.cpp
  host/ownership.cpp host/rewrite.cpp host/shared_scalars.cpp host/source.cpp host/spawns.cpp host/unit.cpp
  host/host_data.cpp host/update.cpp host/wrapping.cpp
  lower/atomics.cpp lower/calls.cpp lower/clauses.cpp lower/complex.cpp lower/cycles.cpp lower/expressions.cpp
  lower/initialisers.cpp lower/library.cpp lower/lower.cpp lower/objects.cpp lower/places.cpp lower/spawns.cpp
  lower/statements.cpp lower/types.cpp)
target_precompile_headers(xmpcc PRIVATE frontend/clang.h)
# gcc 12 misreads the inline code of Clang's headers.
target_compile_options(xmpcc PRIVATE $<$<CXX_COMPILER_ID:GNU>:-Wno-nonnull>)
target_link_libraries(xmpcc PRIVATE xmpcc_core clang-cpp)
compile_in_groups(xmpcc_core xmpcc)
add_dependencies(xmpcc xmpdev)
file(MAKE_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
file(CREATE_LINK xmpcc ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/xmpc++ SYMBOLIC)
