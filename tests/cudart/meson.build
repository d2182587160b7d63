# The open libcudart.
