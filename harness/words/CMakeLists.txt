assay_folder(words LINK assay_table)
target_link_libraries(assay_words PRIVATE assay_bridge)
