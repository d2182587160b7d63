# `make STATIC=--static` gives files that need no libcudl.
all: api dropin plugin.so

api: ../api.c
	$(CC) $(CFLAGS) -o $@ $< $(shell pkg-config $(STATIC) --cflags --libs cudl) $(LDFLAGS)

dropin: ../dropin.c
	$(CC) $(CFLAGS) -o $@ $< $(shell pkg-config $(STATIC) --libs cudl-dropin) $(LDFLAGS)

plugin.so: ../dropin.c
	$(CC) $(CFLAGS) -shared -fPIC -Wl,-z,defs -Dmain=plugin_main -o $@ $< \
		$(shell pkg-config $(STATIC) --libs cudl-dropin) $(LDFLAGS)
