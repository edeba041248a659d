find_package(inja REQUIRED)
find_package(OpenSSL REQUIRED)
assay_folder(report OPTIMISE g LINK assay_audit)
target_link_libraries(assay_report PRIVATE pantor::inja OpenSSL::Crypto)

set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS assets/page.html assets/page.css assets/sort.js)
file(READ assets/page.html page)
file(READ assets/page.css style)
file(READ assets/sort.js script)
file(CONFIGURE OUTPUT assets.cc @ONLY NEWLINE_STYLE UNIX CONTENT [=[
// Written by harness/report/CMakeLists.txt.
#include "harness/report/assets.h"

const assay::PageAssets assay::kPageAssets = {
.page = R"asset(@page@)asset",
.style = R"asset(@style@)asset",
.script = R"asset(@script@)asset",
};
]=])
target_sources(assay_report PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/assets.cc)
