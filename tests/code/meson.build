# Reading and lowering device code.
