set(recordings_file ${PROJECT_SOURCE_DIR}/models/recordings/jdk.jsonl)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${recordings_file})
file(READ ${recordings_file} recordings)
configure_file(recordings.cpp.in recordings.cpp @ONLY)

add_library(tidypool_lockstep STATIC
  campaign.cpp child_process.cpp decode.cpp driver_executor.cpp encode.cpp
  gated_executor.cpp gates.cpp observations.cpp oracle.cpp process_tree.cpp report.cpp run.cpp
  scenarios.cpp serve.cpp ${CMAKE_CURRENT_BINARY_DIR}/recordings.cpp)
set_target_properties(tidypool_lockstep PROPERTIES POSITION_INDEPENDENT_CODE ON)
target_compile_options(tidypool_lockstep PRIVATE -O1)  # Its time goes to threads and pipes.
target_link_libraries(tidypool_lockstep PUBLIC tidypool_pool_run tidypool_jsonl)

if(NOT TIDYPOOL_TESTS)
  return()
endif()

find_package(rapidcheck REQUIRED)
tidypool_test(lockstep_test
  SOURCES tests/generate_test.cpp tests/property_test.cpp tests/run_test.cpp tests/scenario_test.cpp
  LIBRARIES tidypool_lockstep rapidcheck GTest::gmock)

add_executable(planted_driver tests/planted_driver.cpp)
target_link_libraries(planted_driver PRIVATE tidypool_lockstep)
target_compile_options(planted_driver PRIVATE -O0)
