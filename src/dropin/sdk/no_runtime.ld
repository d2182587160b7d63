/* CMake's FindCUDAToolkit needs a file of this name. cudl-sdk has no runtime API, so it is empty. */
