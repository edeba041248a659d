# Linux with CUDA: these add to environment.yml, and replace its packages of the same name.
# No toolkit is needed: the runner has no CUDA source and does not load LibTorch's CMake files.
dependencies:
  - libtorch=2.14.1=cuda*mkl*  # [runner]
