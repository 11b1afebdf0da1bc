# The shipped pool as an executor, and its runs on any threads. It has no need of the scheduler.
add_library(tidypool_pool_run STATIC pool_run.cpp pool_steps.cpp
  ../executor/environment.cpp ../executor/pool_executor.cpp ../judge/statistics.cpp)
target_link_libraries(tidypool_pool_run PUBLIC tidypool::tidypool tidypool_harness tidypool_report)

add_library(tidypool_programs STATIC explore_pool.cpp)
target_link_libraries(tidypool_programs PUBLIC tidypool_pool_run tidypool::check)

set(recordings_file ${PROJECT_SOURCE_DIR}/models/recordings/jdk.jsonl)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${recordings_file})
file(READ ${recordings_file} recordings)
configure_file(../program/recordings.cpp.in recordings.cpp @ONLY)

add_library(tidypool_lockstep STATIC
  lockstep/campaign.cpp lockstep/report.cpp lockstep/run.cpp ../judge/observations.cpp
  ../executor/child_process.cpp ../executor/children.cpp ../executor/driver_executor.cpp
  ../executor/gated_executor.cpp ../executor/gates.cpp ../executor/serve.cpp
  ../program/decode.cpp ../program/encode.cpp ../program/oracle.cpp ../program/scenarios.cpp
  ${CMAKE_CURRENT_BINARY_DIR}/recordings.cpp)
target_compile_options(tidypool_lockstep PRIVATE -O1)  # Its time goes to threads and pipes.
target_link_libraries(tidypool_lockstep PUBLIC tidypool_pool_run tidypool_jsonl tidypool_model)

add_library(tidypool_races STATIC
  race/campaign.cpp race/generate.cpp race/race.cpp race/round.cpp race/shipped_pool.cpp)
target_compile_options(tidypool_races PRIVATE -O1)
target_link_libraries(tidypool_races PUBLIC tidypool_lockstep tidypool_histories)
set_target_properties(tidypool_pool_run tidypool_programs tidypool_lockstep tidypool_races
  PROPERTIES POSITION_INDEPENDENT_CODE ON)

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

add_library(program_property STATIC tests/property.cpp)
target_link_libraries(program_property PUBLIC tidypool_programs PRIVATE rapidcheck)
target_compile_options(program_property PRIVATE -O0)

tidypool_test(pool_properties_test SOURCES tests/pool_properties_test.cpp
  LIBRARIES program_property)
# A sanitizer slows each schedule down, so it gets a smaller sample and none of what follows.
target_compile_definitions(pool_properties_test PRIVATE
  SAMPLE_SIZE=$<IF:$<BOOL:${TIDYPOOL_SANITIZER}>,1000,30000>)
if(TIDYPOOL_SANITIZER)
  return()
endif()
target_sources(pool_properties_test PRIVATE tests/races_test.cpp)

tidypool_test(mutants_test SOURCES tests/mutants_test.cpp
  LIBRARIES tidypool_mutants program_property)

tidypool_test(pool_memory_test SOURCES tests/pool_memory_test.cpp LIBRARIES tidypool_programs)
tidypool_instrument(pool_memory_test MEMORY)

tidypool_mutated_pool(tidypool_order_mutants ../tests/mutants/orders.mutants)
target_compile_options(tidypool_order_mutants PRIVATE -O0)
tidypool_instrument(tidypool_order_mutants MEMORY)
tidypool_test(orders_test SOURCES tests/orders_test.cpp
  LIBRARIES tidypool_order_mutants tidypool::check)
tidypool_instrument(orders_test MEMORY)

if(TIDYPOOL_BENCH)
  add_executable(search_bench search_bench.cpp)
  target_link_libraries(search_bench PRIVATE tidypool_mutants tidypool_programs tidypool_subjects)
endif()
