"""What all kernels are built from: how they are compiled, and instructions on vectors and bytes."""
