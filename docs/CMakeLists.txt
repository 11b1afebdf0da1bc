if(TIDYPOOL_TESTS)
  add_test(NAME manual.samples_are_compiled_and_links_resolve
    COMMAND ${CMAKE_COMMAND} -DROOT=${PROJECT_SOURCE_DIR} -P ${CMAKE_CURRENT_SOURCE_DIR}/check.cmake)
endif()
