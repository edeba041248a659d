file(GLOB support CONFIGURE_DEPENDS support/*.cc)
add_library(assay_test_support STATIC ${support})
target_link_libraries(assay_test_support PUBLIC assay_base GTest::gmock)
set_source_files_properties(support/folders.cc PROPERTIES COMPILE_DEFINITIONS
                            "ASSAY_SOURCE_DIR=\"${PROJECT_SOURCE_DIR}\"")

add_executable(fake-runner fake_runner/main.cc)
target_link_libraries(fake-runner PRIVATE assay_protocol)
add_dependencies(benchmarks fake-runner)

add_executable(fake-server fake_server/main.cc)
target_link_libraries(fake-server PRIVATE assay_test_server)

add_executable(media-fault media_fault/main.cc)
target_link_libraries(media-fault PRIVATE assay_protocol)

file(GLOB end_to_end CONFIGURE_DEPENDS *_test.cc)
if(ASSAY_SANITIZE STREQUAL thread)
  list(FILTER end_to_end INCLUDE REGEX "/(concurrency|load|server|server_faults)_test\\.cc$")
endif()
assay_test(end_to_end SOURCES ${end_to_end} workspace.cc
           LINK assay_golden assay_record assay_hub assay_test_server)
set_source_files_properties(install_test.cc PROPERTIES COMPILE_DEFINITIONS "ASSAY_CMAKE=\"${CMAKE_COMMAND}\"")
add_dependencies(end_to_end_test assay fake-runner fake-server media-fault)
if(ASSAY_RUNNER)
  add_dependencies(tests assay-libtorch)
endif()

add_executable(usage-meter EXCLUDE_FROM_ALL usage_meter/main.cc)
target_link_libraries(usage-meter PRIVATE assay_options)
add_executable(commands_bench EXCLUDE_FROM_ALL commands_bench.cc load_bench.cc workspace.cc)
target_link_libraries(commands_bench PRIVATE assay_record assay_test_server assay_test_support
                                             benchmark::benchmark)
assay_test_code(commands_bench)
add_dependencies(commands_bench assay fake-runner usage-meter)
add_dependencies(benchmarks commands_bench)

add_subdirectory(docs)
add_subdirectory(fuzz)
add_subdirectory(launcher)
add_subdirectory(properties)
