find_package(CURL 7.87 REQUIRED)
find_package(OpenSSL REQUIRED)
assay_folder(route LINK assay_record assay_hub TEST_LINK assay_test_server CURL::libcurl)
target_link_libraries(assay_route PRIVATE CURL::libcurl OpenSSL::Crypto)
