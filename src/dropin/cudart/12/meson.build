static = static_library('cudart_static', kwargs: static_options)
shared = shared_library('cudart', kwargs: shared_options)
