# What `cmake --install` writes: the programs in bin/, and in share/assay/ a part of the checkout in the
# checkout's own layout, so that the same relative paths serve both. assay_home() looks for it beside bin/,
# which is why the two names are fixed. See docs/install.md.
set(home share/assay)

# Copied as they were linked, with the RPATH that names their libraries. install(TARGETS) would pad that
# RPATH in the build folder with empty entries, which make the loader search the working directory.
install(PROGRAMS $<TARGET_FILE:assay> DESTINATION bin)
if(ASSAY_RUNNER)
  install(PROGRAMS $<TARGET_FILE:assay-libtorch> DESTINATION bin)
endif()
if(TARGET assay-cuda-graphs)
  install(FILES $<TARGET_FILE:assay-cuda-graphs> DESTINATION bin)
endif()

install(DIRECTORY docs environments manifests suites DESTINATION ${home} PATTERN ".*" EXCLUDE)
install(FILES LICENSE README.md environment.yml DESTINATION ${home})

# The transformers runner and the pinned servers, with the scripts that make their environments.
install(DIRECTORY runners/transformers DESTINATION ${home}/runners FILES_MATCHING PATTERN "*.py"
        PATTERN "*_test.py" EXCLUDE PATTERN "__pycache__" EXCLUDE PATTERN ".*" EXCLUDE)
install(PROGRAMS tools/assay-transformers tools/pinned tools/llama_to_gguf.py DESTINATION ${home}/tools)
install(FILES tools/lib/build.sh tools/lib/common.sh tools/lib/environment.sh tools/lib/rattler_create.py
        DESTINATION ${home}/tools/lib)
