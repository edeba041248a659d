find_package(CURL 7.87 REQUIRED)
find_package(OpenSSL REQUIRED)
assay_folder(hub LINK assay_provenance TEST_LINK assay_test_server)
target_link_libraries(assay_hub PRIVATE CURL::libcurl OpenSSL::Crypto)

if(ASSAY_TESTS)
  # The bare header: its package turns on TLS and compression, which only lengthen the build.
  find_path(HTTPLIB_INCLUDE_DIR httplib.h REQUIRED)
  file(GLOB servers CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/tests/support/http/*.cc)
  add_library(assay_test_server STATIC ${servers})
  target_include_directories(assay_test_server SYSTEM PRIVATE ${HTTPLIB_INCLUDE_DIR})
  target_link_libraries(assay_test_server PUBLIC assay_provenance PRIVATE OpenSSL::Crypto)
  target_compile_options(assay_test_server PRIVATE -O0)
endif()
