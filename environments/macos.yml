# Apple silicon: these add to environment.yml, and replace its packages of the same name.
dependencies:
  # The "cpu" builds for macOS include MPS.
  - libtorch=2.14.1=cpu_generic*  # [runner]
  - cxx-compiler
