find_package(CLI11 REQUIRED)
assay_folder(cli OPTIMISE 0 LINK assay_report assay_golden assay_campaign)
target_link_libraries(assay_cli PRIVATE CLI11::CLI11)
if(NOT ASSAY_BRIDGE_LIBRARY)
  # Ninja starts with the longest chain of steps. This puts cargo, the slowest step, at the head of that.
  add_dependencies(assay_cli assay_bridge_build)
endif()

# The linker keeps the first copy of a template that it meets, so the best optimised come first.
get_property(full GLOBAL PROPERTY ASSAY_OBJECTS_AT_O)
get_property(light GLOBAL PROPERTY ASSAY_OBJECTS_AT_O1)
add_executable(assay main.cc)
target_link_libraries(assay PRIVATE ${full} ${light} assay_cli)
