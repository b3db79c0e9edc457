add_library(standins INTERFACE)
