add_subdirectory(bundled)
if(TIDYPOOL_TESTS)
  add_subdirectory(tests)
endif()
