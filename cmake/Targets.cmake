# How a folder becomes targets: x.cc goes into its library, x_test.cc into its test program and
# x_bench.cc into its benchmark program.
include(GoogleTest)

add_library(assay_options INTERFACE)
target_include_directories(assay_options INTERFACE ${PROJECT_SOURCE_DIR})
target_link_libraries(assay_options INTERFACE fmt::fmt nlohmann_json::nlohmann_json Threads::Threads)
target_compile_options(assay_options INTERFACE -Wall -Wextra -Wshadow -Wno-missing-field-initializers
                                               $<$<BOOL:${ASSAY_WERROR}>:-Werror>)

# Makes `target` the holder of a precompiled header that other targets reuse.
function(assay_precompiled_header target)
  file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/empty.cc CONTENT "")
  add_library(${target} OBJECT ${PROJECT_BINARY_DIR}/empty.cc)
  target_link_libraries(${target} PRIVATE assay_options)
  target_precompile_headers(${target} PRIVATE <algorithm> <chrono> <filesystem> <fmt/format.h> <functional>
                            <map> <nlohmann/json.hpp> <optional> <set> <span> <string> <vector> ${ARGN})
endfunction()

# A fused multiply-add would make a summary's last digits depend on the processor.
set(ASSAY_HARNESS_FLAGS -ffp-contract=off)
assay_precompiled_header(assay_pch)
target_compile_options(assay_pch PRIVATE ${ASSAY_HARNESS_FLAGS})

add_custom_target(tests)
add_custom_target(benchmarks)
if(ASSAY_TESTS)
  # Test code is not optimised: that halves the time to build it.
  assay_precompiled_header(assay_test_pch <gmock/gmock.h> <gtest/gtest.h>)
  target_compile_options(assay_test_pch PRIVATE -O0)
  target_link_libraries(assay_test_pch PRIVATE GTest::gmock)
endif()

# assay_test(NAME SOURCES files... [LINK targets...]) makes the program NAME_test and registers its tests.
function(assay_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LINK")
  add_executable(${name}_test ${arg_SOURCES})
  target_link_libraries(${name}_test PRIVATE ${arg_LINK} assay_test_support GTest::gmock_main)
  target_compile_options(${name}_test PRIVATE -O0)
  target_precompile_headers(${name}_test REUSE_FROM assay_test_pch)
  add_dependencies(tests ${name}_test)
  gtest_discover_tests(${name}_test TEST_PREFIX ${name}. DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60
                       PROPERTIES TIMEOUT 900)
endfunction()

# assay_folder(NAME [LINK targets...] [TEST_LINK targets...]) makes the library assay_NAME from this
# folder, and NAME_test and NAME_bench if it has such files. A main.cc is left for the caller.
function(assay_folder name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "LINK;TEST_LINK")
  file(GLOB sources CONFIGURE_DEPENDS *.cc)
  file(GLOB tests CONFIGURE_DEPENDS *_test.cc)
  file(GLOB benches CONFIGURE_DEPENDS *_bench.cc)
  list(FILTER sources EXCLUDE REGEX "(_test|_bench|/main)\\.cc$")

  add_library(assay_${name} STATIC ${sources})
  target_link_libraries(assay_${name} PUBLIC assay_options ${arg_LINK})
  target_compile_options(assay_${name} PRIVATE ${ASSAY_HARNESS_FLAGS})
  target_precompile_headers(assay_${name} REUSE_FROM assay_pch)

  if(ASSAY_TESTS AND tests)
    assay_test(${name} SOURCES ${tests} LINK assay_${name} ${arg_TEST_LINK})
  endif()
  if(ASSAY_TESTS AND benches)
    add_executable(${name}_bench EXCLUDE_FROM_ALL ${benches})
    target_link_libraries(${name}_bench PRIVATE assay_${name} assay_test_support ${arg_TEST_LINK}
                                                benchmark::benchmark_main)
    add_dependencies(benchmarks ${name}_bench)
  endif()
endfunction()
