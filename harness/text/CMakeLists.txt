find_program(CARGO cargo REQUIRED)
set(ASSAY_CARGO_TARGET_DIR ${PROJECT_BINARY_DIR}/cargo CACHE PATH "Where cargo builds the Rust bridge")
set(ASSAY_BRIDGE_LIBRARY "" CACHE FILEPATH "Another build's Rust bridge, to link in place of building one")

set(bridge ${CMAKE_CURRENT_SOURCE_DIR}/bridge)
set(bridge_library ${CMAKE_CURRENT_BINARY_DIR}/libassay_bridge.a)
file(GLOB bridge_sources CONFIGURE_DEPENDS ${bridge}/src/*.rs)

# Build folders can share cargo's, so each links a copy of its own. With USES_TERMINAL, Ninja would hold
# back its count of finished edges, which the launcher's estimate reads, until cargo ends.
add_custom_command(
  OUTPUT ${bridge_library}
  COMMAND ${CARGO} build --release --locked --target-dir ${ASSAY_CARGO_TARGET_DIR}
  COMMAND ${CMAKE_COMMAND} -E copy ${ASSAY_CARGO_TARGET_DIR}/release/libassay_bridge.a ${bridge_library}
  DEPENDS ${bridge_sources} ${bridge}/Cargo.toml ${bridge}/Cargo.lock
  WORKING_DIRECTORY ${bridge}
  COMMENT "Building the Rust bridge"
  VERBATIM)
add_custom_target(assay_bridge_build DEPENDS ${bridge_library})

add_library(assay_bridge STATIC IMPORTED GLOBAL)
target_link_libraries(assay_bridge INTERFACE Threads::Threads ${CMAKE_DL_LIBS} m
                                             $<$<PLATFORM_ID:Linux>:rt> $<$<PLATFORM_ID:Darwin>:iconv>)
if(ASSAY_BRIDGE_LIBRARY)
  set_target_properties(assay_bridge PROPERTIES IMPORTED_LOCATION ${ASSAY_BRIDGE_LIBRARY})
else()
  set_target_properties(assay_bridge PROPERTIES IMPORTED_LOCATION ${bridge_library})
  # Ninja makes the file for whatever links it. With this, no C++ above the bridge could be compiled meanwhile.
  if(NOT CMAKE_GENERATOR MATCHES Ninja)
    add_dependencies(assay_bridge assay_bridge_build)
  endif()
endif()

assay_folder(text LINK assay_protocol)
target_link_libraries(assay_text PRIVATE assay_bridge)
