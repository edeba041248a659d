find_package(Boost CONFIG REQUIRED)
find_package(indicators REQUIRED)
assay_folder(render OPTIMISE 1 LINK assay_analysis assay_hub)
target_link_libraries(assay_render PRIVATE Boost::headers indicators::indicators)
