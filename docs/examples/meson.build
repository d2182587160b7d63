# The one example that tools/demo runs. The tests build the others.
table_example = executable('table', 'table.c', dependencies: cudl_dep)
