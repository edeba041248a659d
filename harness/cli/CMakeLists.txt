find_package(CLI11 REQUIRED)
assay_folder(cli OPTIMISE 0 LINK assay_report assay_golden assay_reproduce assay_campaign)
target_link_libraries(assay_cli PRIVATE CLI11::CLI11)
if(NOT ASSAY_BRIDGE_LIBRARY)
  # Ninja starts with the longest chain of steps. This puts cargo, the slowest step, at the head of that.
  add_dependencies(assay_cli assay_bridge_build)
endif()

# The linker keeps the first copy of a template that it meets, so the best optimised come first.
add_executable(assay)
foreach(level O O1 Og)
  get_property(objects GLOBAL PROPERTY ASSAY_OBJECTS_AT_${level})
  target_sources(assay PRIVATE ${objects})
endforeach()
target_link_libraries(assay PRIVATE assay_cli)
