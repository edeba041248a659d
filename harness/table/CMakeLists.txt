find_package(simdjson REQUIRED GLOBAL)
assay_folder(table OPTIMISE 1 LINK assay_text)
target_link_libraries(assay_table PRIVATE assay_bridge simdjson::simdjson)
