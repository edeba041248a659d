# Each folder depends only on those before it.
foreach(folder base provenance protocol text hub suite route record analysis measure render audit cli)
  add_subdirectory(${folder})
endforeach()
