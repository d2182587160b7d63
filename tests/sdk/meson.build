# The free headers, the stand-in libraries and `cudl run`.
