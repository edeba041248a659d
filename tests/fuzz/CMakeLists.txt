# Each NAME_fuzz.cc is one target. Every build replays them in fuzz_test; a build with AddressSanitizer also
# links each to libFuzzer, as NAME_fuzzer.
file(GLOB targets CONFIGURE_DEPENDS *_fuzz.cc)
add_library(assay_fuzz STATIC ${targets} json_mutator.cc target.cc)
target_link_libraries(assay_fuzz PUBLIC assay_record assay_route assay_test_support)
assay_test_code(assay_fuzz)
# Each target has a `check` and `seeds` of its own.
set_target_properties(assay_fuzz PROPERTIES UNITY_BUILD OFF)
set(safetensors ${PROJECT_SOURCE_DIR}/runners/libtorch/models/safetensors.cc)
if(ASSAY_RUNNER)
  target_link_libraries(assay_fuzz PUBLIC assay_runner_plain)
else()
  target_sources(assay_fuzz PRIVATE ${safetensors})
endif()

assay_test(fuzz SOURCES json_mutator_test.cc replay_test.cc LINK assay_fuzz)

if(NOT ASSAY_SANITIZE STREQUAL address)
  # Never built: it gives the lint a compile command.
  add_library(assay_fuzzer_main OBJECT EXCLUDE_FROM_ALL main.cc)
  target_link_libraries(assay_fuzzer_main PRIVATE assay_options)
  target_compile_definitions(assay_fuzzer_main PRIVATE ASSAY_FUZZ_TARGET=rows_target)
  return()
endif()

# libFuzzer steers by the coverage of the parsers, and not by that of the checks on them. Spelled as
# -fsanitize=fuzzer-no-link, these options would need a precompiled header of their own.
set(coverage -fsanitize-coverage=inline-8bit-counters,pc-table,trace-cmp)
foreach(folder base text table media suite route record)
  target_compile_options(assay_${folder} PRIVATE ${coverage})
endforeach()
set_property(SOURCE ${safetensors} PROPERTY COMPILE_OPTIONS ${coverage})

# Only the files in which the fuzzers spend their time are worth optimising.
set(busiest base/json.cc base/object_reader.cc base/strings.cc record/row_reader.cc
            route/http/event_stream.cc)
list(TRANSFORM busiest PREPEND ${PROJECT_SOURCE_DIR}/harness/)
set(optimised SOURCE ${busiest} ${safetensors} ${targets} json_mutator.cc
              TARGET_DIRECTORY assay_base assay_record assay_route assay_fuzz)
set_property(${optimised} APPEND PROPERTY COMPILE_OPTIONS -O2)
set_property(${optimised} PROPERTY SKIP_PRECOMPILE_HEADERS ON)

add_custom_target(fuzzers)
foreach(file IN LISTS targets)
  string(REGEX REPLACE ".*/(.+)_fuzz\\.cc" "\\1" name ${file})
  add_executable(${name}_fuzzer main.cc)
  target_compile_definitions(${name}_fuzzer PRIVATE ASSAY_FUZZ_TARGET=${name}_target)
  target_precompile_headers(${name}_fuzzer REUSE_FROM assay_test_pch)
  target_link_libraries(${name}_fuzzer PRIVATE assay_fuzz)
  target_link_options(${name}_fuzzer PRIVATE -fsanitize=fuzzer)
  add_dependencies(fuzzers ${name}_fuzzer)
endforeach()
