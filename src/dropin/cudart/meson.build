# An open libcudart on cudl's table.
