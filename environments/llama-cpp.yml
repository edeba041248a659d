# llama-server and llama-quantize, for tools/pinned.
name: assay-llama-cpp
channels:
  - conda-forge
  - nodefaults
dependencies:
  - llama.cpp=9222=cpu*
