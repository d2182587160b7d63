"""The PTX compilers of seven real drivers, which run with no GPU."""

import ctypes
import functools
import os
from typing import NamedTuple

import harness


class Jit(NamedTuple):
    cuda: str
    ptx: float
    newest_gpu: int

    def assemble(self, ptx, gpu, *options):
        """The compiler's error log, or None if it takes the PTX."""
        library = _library(self.cuda)
        # After a syntax error, the older compilers misread the next file in the same process.
        reader, writer = os.pipe()
        if (child := os.fork()) == 0:
            status = 1
            try:
                os.write(writer, self._compile(library, ptx, gpu, options)[:4000])
                status = 0
            finally:
                os._exit(status)
        os.close(writer)
        with open(reader, "rb") as pipe:
            log = pipe.read().decode(errors="replace")
        assert os.waitpid(child, 0)[1] == 0, f"the compiler of CUDA {self.cuda} crashed"
        return log or None

    @staticmethod
    def _compile(library, ptx, gpu, options):
        handle, size = ctypes.c_void_p(), ctypes.c_size_t()
        text = ptx.encode()
        assert (
            library.nvPTXCompilerCreate(ctypes.byref(handle), ctypes.c_size_t(len(text)), text) == 0
        )
        words = [word.encode() for word in (f"--gpu-name=sm_{gpu}", *options)]
        failed = library.nvPTXCompilerCompile(
            handle, len(words), (ctypes.c_char_p * len(words))(*words)
        )
        library.nvPTXCompilerGetErrorLogSize(handle, ctypes.byref(size))
        log = ctypes.create_string_buffer(size.value + 1)
        library.nvPTXCompilerGetErrorLog(handle, log)
        return b"%d: %s" % (failed, log.value) if failed else b""


@functools.cache
def _library(cuda):
    return ctypes.CDLL(harness.references(f"jits/{cuda}") / "libnvidia-ptxjitcompiler.so.1")


JITS = (
    Jit("11.0", 7.0, 80),
    Jit("11.2", 7.2, 86),
    Jit("11.4", 7.4, 87),
    Jit("12.0", 8.0, 90),
    Jit("12.2", 8.2, 90),
    Jit("12.4", 8.4, 90),
    Jit("12.9", 8.8, 121),
)


def newest_tool(name):
    """A program of CUDA 13.5."""
    return harness.references("wheels/13") / "nvidia" / "cu13" / "bin" / name
