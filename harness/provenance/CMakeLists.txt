find_package(OpenSSL REQUIRED)

function(conda_environment_of path result)
  while(path MATCHES "^/." AND NOT EXISTS ${path}/conda-meta)
    cmake_path(GET path PARENT_PATH path)
  endwhile()
  set(${result} ${path} PARENT_SCOPE)
endfunction()
# A package's build keeps the libraries and the compilers in two environments.
conda_environment_of(${fmt_DIR} prefix)
conda_environment_of(${CMAKE_CXX_COMPILER} tools_prefix)
string(TOUPPER "${CMAKE_BUILD_TYPE}" build_type)

set(embed_script ${PROJECT_SOURCE_DIR}/cmake/EmbedProvenance.cmake)
set(embedded ${CMAKE_CURRENT_BINARY_DIR}/embedded.cc)
add_custom_target(assay_embed
  COMMAND ${CMAKE_COMMAND} -DCHECKOUT=${PROJECT_SOURCE_DIR} -DOUTPUT=${embedded} -DPREFIX=${prefix}
          -DTOOLS_PREFIX=${tools_prefix} "-DCOMPILER=${CMAKE_CXX_COMPILER_ID} ${CMAKE_CXX_COMPILER_VERSION}"
          "-DFLAGS=-std=c++${CMAKE_CXX_STANDARD} ${CMAKE_CXX_FLAGS} ${CMAKE_CXX_FLAGS_${build_type}}"
          -P ${embed_script}
  BYPRODUCTS ${embedded} COMMENT "Hashing the source" VERBATIM)
# A library of its own, with no precompiled header to load: it is rebuilt after every edit.
add_library(assay_embedded STATIC ${embedded})
target_include_directories(assay_embedded PRIVATE ${PROJECT_SOURCE_DIR})
add_dependencies(assay_embedded assay_embed)

assay_folder(provenance OPTIMISE g LINK assay_base)
target_link_libraries(assay_provenance PRIVATE assay_embedded OpenSSL::Crypto ${CMAKE_DL_LIBS})
set_source_files_properties(source_test.cc PROPERTIES COMPILE_DEFINITIONS
                            "ASSAY_CMAKE=\"${CMAKE_COMMAND}\"")
