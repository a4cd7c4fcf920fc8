"""What native kernels stand on: typed memory, the calling convention and the compiler. Nothing here is spatial."""
