target_sources(sdk PRIVATE cells.cc kind.cc names.cc)
