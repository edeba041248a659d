# Each folder depends only on those before it.
foreach(folder base provenance protocol text hub suite route record analysis measure render cli)
  if(EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/${folder}/CMakeLists.txt)
    add_subdirectory(${folder})
  endif()
endforeach()
