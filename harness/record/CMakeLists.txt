assay_folder(record OPTIMISE 1 LINK assay_suite assay_hub)
target_link_libraries(assay_record PRIVATE simdjson::simdjson)
