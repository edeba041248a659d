assay_folder(measure LINK assay_analysis assay_route)
set_source_files_properties(rig.cc PROPERTIES COMPILE_DEFINITIONS ASSAY_VERSION="${PROJECT_VERSION}")
