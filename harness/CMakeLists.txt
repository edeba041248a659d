# Each folder depends only on those before it.
foreach(folder base provenance protocol http text table words media hub suite record analysis render audit report route
               measure golden reproduce campaign cli)
  add_subdirectory(${folder})
endforeach()
