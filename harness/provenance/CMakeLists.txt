find_package(OpenSSL REQUIRED)
assay_folder(provenance LINK assay_base)
target_link_libraries(assay_provenance PRIVATE OpenSSL::Crypto)
