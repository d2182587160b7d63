CUDA_HOME ?= /usr/local/cuda

app: app.c
	$(CC) -I"$(CUDA_HOME)/include" $< -L"$(CUDA_HOME)/lib64" -L"$(CUDA_HOME)/lib64/stubs" \
		-lcuda -lnvrtc -lnvidia-ml -o $@
