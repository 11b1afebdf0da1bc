# check::executor is part of the installed library.
target_sources(tidypool_check PRIVATE
  explore.cpp generate.cpp ledger.cpp program.cpp program_search.cpp trial.cpp)

add_subdirectory(bundled)
if(TIDYPOOL_TESTS)
  add_subdirectory(tests)
endif()
