find_package(Boost 1.88 CONFIG REQUIRED COMPONENTS process)
assay_folder(base)
target_link_libraries(assay_base PRIVATE Boost::process)
set_source_files_properties(child_process.cc PROPERTIES SKIP_PRECOMPILE_HEADERS ON)
