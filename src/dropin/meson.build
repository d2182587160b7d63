# What stands in for NVIDIA's libraries. None of it is part of libcudl.
