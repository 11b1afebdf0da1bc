tidypool_part(tidypool_structures USES tidypool_search SOURCES
  cuts.cpp generate.cpp linearizable.cpp order.cpp program.cpp report.cpp run.cpp stall.cpp)
if(TIDYPOOL_TESTS AND NOT TIDYPOOL_SANITIZER)  # The tests need tidypool_instrument.
  add_subdirectory(tests)
endif()
