# One test for each test_* function of the script.
set(script ${CMAKE_CURRENT_SOURCE_DIR}/launcher_test.sh)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${script})
file(STRINGS ${script} names REGEX "^test_[a-z0-9_]+\\(\\) {$")
list(TRANSFORM names REPLACE "^test_([a-z0-9_]+).*" "\\1")
foreach(name IN LISTS names)
  add_test(NAME launcher.${name} COMMAND bash ${script} ${name})
  set_tests_properties(launcher.${name} PROPERTIES TIMEOUT 120)
endforeach()

find_package(Python3 3.9 QUIET COMPONENTS Interpreter)
if(Python3_FOUND)
  add_test(NAME launcher.tidy_cache COMMAND Python3::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/tidy_test.py -v)
  add_test(NAME launcher.bench_arithmetic COMMAND Python3::Interpreter -m unittest -v assay_bench.arithmetic_test
           WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}/tools)
  add_test(NAME launcher.gpu_check COMMAND Python3::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/gpu_check_test.py -v)
endif()
