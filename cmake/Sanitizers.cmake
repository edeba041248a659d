# The flags of a sanitizer build, which tools/test --full makes with Clang. See docs/architecture.md.
set(ASSAY_SANITIZE "" CACHE STRING "address (with UBSan and the fuzzers) or thread")

if(NOT ASSAY_SANITIZE)
  return()
elseif(ASSAY_SANITIZE STREQUAL address)
  set(sanitizers -fsanitize=address,undefined -fno-sanitize-recover=all)
  # A call in place of each inlined check: the same checks, in much less code to compile.
  add_compile_options(-fsanitize-address-outline-instrumentation)
elseif(ASSAY_SANITIZE STREQUAL thread)
  set(sanitizers -fsanitize=thread)
else()
  message(FATAL_ERROR "ASSAY_SANITIZE is '${ASSAY_SANITIZE}'; use address or thread")
endif()
if(ASSAY_RUNNER OR ASSAY_UNITY OR NOT CMAKE_CXX_COMPILER_ID STREQUAL Clang)
  message(FATAL_ERROR "ASSAY_SANITIZE needs Clang, -DASSAY_RUNNER=OFF and -DASSAY_UNITY=OFF")
endif()

# Unoptimised code compiles several times faster, and none of its faulty accesses is optimised away.
set(CMAKE_CXX_FLAGS_RELEASE "-O0 -gline-tables-only")
add_compile_options(${sanitizers})
add_link_options(${sanitizers} -fuse-ld=lld)
# The sanitizers miss an index past a vector's size but within its capacity, and an empty optional.
add_compile_definitions(_GLIBCXX_ASSERTIONS)
