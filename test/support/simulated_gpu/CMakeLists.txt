# The simulated GPU, in a folder of the build that is never installed.
find_package(Boost REQUIRED COMPONENTS context)
set(home ${PROJECT_BINARY_DIR}/simulated-gpu)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${home}/lib)
configure_file(run.sh ${home}/run @ONLY)
configure_file(nvcc.py ${home}/bin/nvcc @ONLY)

# It has the real library's name and symbol version, so the loader takes it in that one's place.
sources_in(sources .)
file(CONFIGURE OUTPUT exports.map CONTENT "${XMP_CUDART_NAME} { global: cuda*; __cuda*; simulatedGpu*; local: *; };\n")
add_library(simulated_cudart SHARED ${sources})
set_target_properties(simulated_cudart PROPERTIES PREFIX "" SUFFIX "" OUTPUT_NAME ${XMP_CUDART_NAME} UNITY_BUILD_BATCH_SIZE 0)
target_include_directories(simulated_cudart SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
target_link_libraries(simulated_cudart PRIVATE Boost::context fmt::fmt)
target_link_options(simulated_cudart PRIVATE LINKER:--version-script=${CMAKE_CURRENT_BINARY_DIR}/exports.map LINKER:-z,defs)

add_library(simulated_gpu_plugin MODULE clang/plugin.cpp)
set_target_properties(simulated_gpu_plugin PROPERTIES PREFIX "" OUTPUT_NAME plugin)
target_include_directories(simulated_gpu_plugin SYSTEM PRIVATE ${LLVM_INCLUDE_DIRS})
# Its time is in compiling LLVM's headers, and not in running.
target_compile_options(simulated_gpu_plugin PRIVATE -O0)
target_link_libraries(simulated_gpu_plugin PRIVATE LLVM)

set(tools dialect.h interface.h ${home}/bin/nvcc simulated_cudart simulated_gpu_plugin)
set(own_kernels ${home}/lib/libxmpdev_kernels.so)
set(yardstick ${PROJECT_SOURCE_DIR}/runtime/linked/yardstick.c)
set(record_kernel ${PROJECT_SOURCE_DIR}/runtime/backend/record_kernel.cu)
add_custom_command(OUTPUT ${own_kernels}
  COMMAND xmpcc -O2 -fPIC -fsyntax-only --tmp ${yardstick}
  COMMAND ${home}/bin/nvcc -w -shared -Xcompiler=-fPIC -I${PROJECT_SOURCE_DIR}/include/xmpdev yardstick.xmp.cu ${record_kernel}
    -o ${own_kernels}
  DEPENDS xmpcc ${yardstick} ${record_kernel} ${tools} VERBATIM)
set(cublas ${home}/lib/libcublas.so.${CUDAToolkit_VERSION_MAJOR})
add_custom_command(OUTPUT ${cublas}
  COMMAND ${home}/bin/nvcc -shared -Xcompiler=-fPIC ${CMAKE_CURRENT_SOURCE_DIR}/cublas.cu -o ${cublas}
  DEPENDS cublas.cu ${tools} ${own_kernels} VERBATIM)
add_custom_target(simulated_gpu ALL DEPENDS ${cublas})
