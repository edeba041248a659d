# What a build against PyTorch's wheel adds to environment.yml, whose LibTorch it leaves out: CUDA, macOS and tools/wheel.
dependencies:
  - python=3.13
  - pip
  - wheel
  - patchelf  # [linux]
  - sysroot_linux-64=2.28  # [linux] the oldest C library that PyTorch accepts
  - cxx-compiler  # [macos]
