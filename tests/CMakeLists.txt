file(GLOB support CONFIGURE_DEPENDS support/*.cc)
add_library(assay_test_support STATIC ${support})
target_link_libraries(assay_test_support PUBLIC assay_base GTest::gmock)
set_source_files_properties(support/folders.cc PROPERTIES COMPILE_DEFINITIONS
                            "ASSAY_SOURCE_DIR=\"${PROJECT_SOURCE_DIR}\"")
