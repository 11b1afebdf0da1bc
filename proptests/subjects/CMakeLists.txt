# check::executor is part of the installed library.
target_sources(tidypool_check PRIVATE
  explore.cpp generate.cpp ledger.cpp program.cpp program_search.cpp trial.cpp)
target_include_directories(tidypool_check PUBLIC
  $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
install(DIRECTORY include/ DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})

add_subdirectory(bundled)
if(TIDYPOOL_TESTS)
  add_subdirectory(tests)
endif()
