# How a folder becomes targets: x.cc goes into its library, x_test.cc into its test program and
# x_bench.cc into its benchmark program.
include(GoogleTest)

add_library(assay_options INTERFACE)
target_include_directories(assay_options INTERFACE ${PROJECT_SOURCE_DIR})
target_link_libraries(assay_options INTERFACE fmt::fmt nlohmann_json::nlohmann_json Threads::Threads)
target_compile_definitions(assay_options INTERFACE ASSAY_VERSION="${PROJECT_VERSION}")
target_compile_options(assay_options INTERFACE -Wall -Wextra -Wshadow -Wno-missing-field-initializers
                                               $<$<BOOL:${ASSAY_WERROR}>:-Werror>)

# Most of a file's time goes to the headers and templates that its neighbours use too, so a target's files
# are compiled together, `batch` at a time, or all at once for 0.
function(assay_unity target batch)
  if(ASSAY_UNITY)
    # Relocatable, so that ccache can serve another checkout.
    set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE ${batch}
                                               UNITY_BUILD_RELOCATABLE ON)
    # GCC takes each included .cc file for a header.
    target_compile_options(${target} PRIVATE $<$<CXX_COMPILER_ID:GNU>:-Wno-subobject-linkage>)
  endif()
endfunction()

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
if(NOT ASSAY_UNITY)
  assay_precompiled_header(assay_pch)
  target_compile_options(assay_pch PRIVATE ${ASSAY_HARNESS_FLAGS})
endif()

# assay_library(TARGET files...) makes a library of the product that needs no LibTorch.
function(assay_library target)
  add_library(${target} STATIC ${ARGN})
  target_link_libraries(${target} PUBLIC assay_options)
  target_compile_options(${target} PRIVATE ${ASSAY_HARNESS_FLAGS})
  assay_unity(${target} 0)
  if(NOT ASSAY_UNITY)
    target_precompile_headers(${target} REUSE_FROM assay_pch)
  endif()
endfunction()

add_custom_target(tests)
add_custom_target(benchmarks)
if(ASSAY_TESTS)
  assay_precompiled_header(assay_test_pch <gmock/gmock.h> <gtest/gtest.h>)
  target_compile_options(assay_test_pch PRIVATE -O0)
  target_link_libraries(assay_test_pch PRIVATE GTest::gmock)
endif()

# Test code is not optimised: that halves the time to build it.
function(assay_test_code target)
  target_compile_options(${target} PRIVATE -O0)
  target_precompile_headers(${target} REUSE_FROM assay_test_pch)
  assay_unity(${target} 12)
endfunction()

# assay_test(NAME SOURCES files... [LINK targets...]) makes the program NAME_test and registers its tests.
function(assay_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LINK")
  add_executable(${name}_test ${arg_SOURCES})
  target_link_libraries(${name}_test PRIVATE ${arg_LINK} assay_test_support GTest::gmock_main)
  assay_test_code(${name}_test)
  add_dependencies(tests ${name}_test)
  gtest_discover_tests(${name}_test TEST_PREFIX ${name}. DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60
                       PROPERTIES TIMEOUT 900)
endfunction()

# assay_folder(NAME [OPTIMISE level] [LINK targets...] [TEST_LINK targets...]) makes the library assay_NAME
# from this folder and those below it, and NAME_test and NAME_bench if there are such files. OPTIMISE is for
# code in which no latency is spent: 1 if it works through rows, g if it has few loops of its own, or else 0.
function(assay_folder name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "OPTIMISE" "LINK;TEST_LINK")
  file(GLOB sources CONFIGURE_DEPENDS *.cc */*.cc)
  set(tests ${sources})
  set(benches ${sources})
  list(FILTER tests INCLUDE REGEX "_test\\.cc$")
  list(FILTER benches INCLUDE REGEX "_bench\\.cc$")
  list(FILTER sources EXCLUDE REGEX "(_test|_bench)\\.cc$")

  assay_library(assay_${name} ${sources})
  target_link_libraries(assay_${name} PUBLIC ${arg_LINK})
  # Without unity, one precompiled header serves all folders, and so must one level.
  if(DEFINED arg_OPTIMISE AND ASSAY_UNITY)
    target_compile_options(assay_${name} PRIVATE $<$<CONFIG:Release>:-O${arg_OPTIMISE}>)
  endif()
  set_property(GLOBAL APPEND PROPERTY ASSAY_OBJECTS_AT_O${arg_OPTIMISE} $<TARGET_OBJECTS:assay_${name}>)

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
