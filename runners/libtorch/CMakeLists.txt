# TorchConfig.cmake only marks the place. Loading it would ask for the CUDA toolkit, MKL and Protobuf, and
# the runner compiles against none of them.
find_path(Torch_DIR TorchConfig.cmake PATH_SUFFIXES share/cmake/Torch Torch REQUIRED)
get_filename_component(torch_root ${Torch_DIR}/../../.. ABSOLUTE)
foreach(name torch torch_cpu c10)
  find_library(${name}_file ${name} PATHS ${torch_root}/lib NO_DEFAULT_PATH NO_CACHE REQUIRED)
endforeach()

# First, so that there is one OpenMP runtime: LibTorch's. A second would have threads of its own.
list(PREPEND CMAKE_BUILD_RPATH ${torch_root}/lib)

# PyTorch's wheels carry headers of another fmt release, which must not hide those of the fmt that is linked.
get_target_property(fmt_include fmt::fmt INTERFACE_INCLUDE_DIRECTORIES)
list(GET fmt_include 0 fmt_include)
file(MAKE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/include)
file(CREATE_LINK ${fmt_include}/fmt ${CMAKE_CURRENT_BINARY_DIR}/include/fmt SYMBOLIC)

add_library(assay_aten INTERFACE)
target_include_directories(assay_aten SYSTEM INTERFACE ${CMAKE_CURRENT_BINARY_DIR}/include
                                                       ${torch_root}/include)
if(APPLE)
  target_link_libraries(assay_aten INTERFACE ${torch_file})
else()
  # No symbol of libtorch is used, but it is what loads the CUDA back end.
  target_link_libraries(assay_aten INTERFACE -Wl,--push-state,--no-as-needed ${torch_file} -Wl,--pop-state)
  # A CUDA build may refer to a driver that the building machine lacks.
  target_link_options(assay_aten INTERFACE -Wl,--allow-shlib-undefined)
endif()
target_link_libraries(assay_aten INTERFACE ${torch_cpu_file} ${c10_file})

find_package(hwy 1.3 REQUIRED)
find_package(OpenMP COMPONENTS CXX)
add_library(assay_kernels STATIC kernels/cpu/attention.cc kernels/cpu/packed_matrix.cc kernels/cpu/product.cc
                                 kernels/cpu/rows.cc kernels/cpu/tasks.cc kernels/cpu/weight_memory.cc)
target_link_libraries(assay_kernels PUBLIC assay_options hwy::hwy)
assay_unity(assay_kernels 0)
# Highway includes each of these once for every instruction set.
set_source_files_properties(kernels/cpu/attention.cc kernels/cpu/product.cc PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
if(OpenMP_CXX_FOUND)
  target_link_libraries(assay_kernels PRIVATE OpenMP::OpenMP_CXX)
endif()
# GCC vectorises a loop of unknown length only at this level.
# Clang refuses a header that was precompiled at another level.
set_source_files_properties(kernels/cpu/rows.cc models/cpu_layers.cc PROPERTIES COMPILE_OPTIONS -O3
                            SKIP_PRECOMPILE_HEADERS ON)

# What needs no LibTorch is built without its headers, which is several times faster.
assay_library(assay_runner_plain
            cuda/graphs.cc media/media_config.cc media/placeholders.cc media/sampling.cc
            methods/frontier.cc methods/token_tree.cc
            models/architecture.cc models/config.cc models/cpu_rows.cc models/gemma3.cc models/gemma4.cc
            models/granite.cc models/layer_types.cc models/lfm2.cc models/llama.cc models/mistral.cc
            models/pass.cc models/pass_tables.cc models/phi3.cc models/qwen2.cc models/qwen3.cc
            models/safetensors.cc models/smollm3.cc)
target_link_libraries(assay_runner_plain PUBLIC assay_protocol assay_kernels)

add_library(assay_runner STATIC default_dtype.cc devices.cc memory.cc runner.cc kernels/operators.cc
            media/media_encoder.cc media/preprocess.cc media/projections.cc
            checks/device_checks.cc checks/float32_comparison.cc checks/probe.cc checks/replay_check.cc
            methods/baseline.cc methods/prefix_cache.cc methods/scoring.cc
            methods/grammar.cc methods/search.cc methods/tally.cc methods/trace.cc
            models/cache.cc models/cpu_layers.cc models/cpu_stack.cc models/decoder.cc models/layers.cc
            models/fixed_stack.cc models/portable_stack.cc models/shared_tensors.cc models/weights.cc)
target_link_libraries(assay_runner PRIVATE assay_text PUBLIC assay_aten assay_runner_plain)
assay_unity(assay_runner 0)
if(NOT ASSAY_UNITY)
  target_precompile_headers(assay_runner PRIVATE <runners/libtorch/aten.h> <fmt/format.h> <nlohmann/json.hpp>)
endif()

add_executable(assay-libtorch main.cc)
target_link_libraries(assay-libtorch PRIVATE assay_runner)

# A module, which only a CUDA device loads: the same runner must start beside a LibTorch that has no CUDA.
find_library(torch_cuda_file torch_cuda PATHS ${torch_root}/lib NO_DEFAULT_PATH NO_CACHE)
find_library(c10_cuda_file c10_cuda PATHS ${torch_root}/lib NO_DEFAULT_PATH NO_CACHE)
file(GLOB cuda_wheels ${torch_root}/../nvidia/cu[0-9][0-9])
find_path(cuda_include crt/host_defines.h HINTS ${cuda_wheels} ENV CUDA_HOME /usr/local/cuda PATH_SUFFIXES include
          NO_CACHE)
if(torch_cuda_file AND c10_cuda_file AND cuda_include)
  add_library(assay-cuda-graphs MODULE cuda/graphs_module.cc)
  set_target_properties(assay-cuda-graphs PROPERTIES PREFIX ""
                        LIBRARY_OUTPUT_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
  target_include_directories(assay-cuda-graphs SYSTEM PRIVATE ${cuda_include})
  target_link_libraries(assay-cuda-graphs PRIVATE assay_options assay_aten ${torch_cuda_file} ${c10_cuda_file})
  target_link_options(assay-cuda-graphs PRIVATE -Wl,--no-undefined)
  add_dependencies(assay-libtorch assay-cuda-graphs)
endif()

if(ASSAY_TESTS)
  file(GLOB_RECURSE tests CONFIGURE_DEPENDS *_test.cc)
  if(tests)
    assay_test(runner SOURCES ${tests} LINK assay_runner)
    set_source_files_properties(main_test.cc PROPERTIES COMPILE_DEFINITIONS
                                "ASSAY_LIBTORCH=\"$<TARGET_FILE:assay-libtorch>\"")
    add_dependencies(runner_test assay-libtorch)
  endif()

  file(GLOB_RECURSE benches CONFIGURE_DEPENDS *_bench.cc)
  add_executable(runner_bench EXCLUDE_FROM_ALL ${benches})
  target_link_libraries(runner_bench PRIVATE assay_runner assay_text assay_test_support benchmark::benchmark)
  add_dependencies(benchmarks runner_bench)
endif()
