# cudl.c and cudl.h come from tools/packaging/one_file.py.
all: api dropin plugin.so

cudl.o: cudl.c cudl.h
	$(CC) $(CFLAGS) -fPIC -c cudl.c

api dropin: %: ../%.c cudl.o
	$(CC) $(CFLAGS) -DVENDORED -I. -o $@ $^ -ldl -pthread

plugin.so: ../dropin.c cudl.o
	$(CC) $(CFLAGS) -shared -fPIC -Wl,-z,defs -Dmain=plugin_main -o $@ $^ -ldl -pthread
