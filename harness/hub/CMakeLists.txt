find_package(OpenSSL REQUIRED)
assay_folder(hub OPTIMISE 0 LINK assay_http TEST_LINK assay_test_server)
target_link_libraries(assay_hub PRIVATE OpenSSL::Crypto)
