# What tools/llama_to_gguf.py needs, for tools/pinned.
name: assay-gguf
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.13
  - pip
  - pip:
      - gguf==0.19.0
