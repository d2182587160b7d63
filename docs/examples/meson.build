# The examples that tools/demo runs. The tests build the others.
table_example = executable('table', 'table.c', dependencies: cudl_dep)
new_kernel_example = executable('new_kernel', 'new_kernel.c', dependencies: cudl_dep)
