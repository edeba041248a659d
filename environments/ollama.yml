# For tools/pinned. It cannot share an environment with llama.cpp, whose libraries it would load.
name: assay-ollama
channels:
  - conda-forge
  - nodefaults
dependencies:
  - ollama=0.24.0=cpu*
