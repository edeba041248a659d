# Linux with CUDA: this replaces the package of the same name in transformers.yml.
dependencies:
  - pytorch=2.14.1=cuda*
