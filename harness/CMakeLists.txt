# Each folder depends only on those before it.
foreach(folder base provenance protocol http text table media hub suite record analysis render audit report route
               measure golden campaign cli)
  add_subdirectory(${folder})
endforeach()
