add_library(tidypool_programs STATIC
  actors.cpp audit.cpp explore.cpp generate.cpp performance.cpp program.cpp)
target_link_libraries(tidypool_programs PUBLIC tidypool_recorder tidypool::check)
set_target_properties(tidypool_programs PROPERTIES POSITION_INDEPENDENT_CODE ON)

if(NOT TIDYPOOL_TESTS)
  return()
endif()

find_package(rapidcheck REQUIRED)
add_library(program_property STATIC tests/property.cpp)
target_link_libraries(program_property PUBLIC tidypool_programs PRIVATE rapidcheck)
target_compile_options(program_property PRIVATE -O0)

tidypool_test(pool_properties_test SOURCES tests/pool_properties_test.cpp
  LIBRARIES program_property)
# A sanitizer slows each schedule down, so it gets a smaller sample and none of what follows.
target_compile_definitions(pool_properties_test PRIVATE
  SAMPLE_SIZE=$<IF:$<BOOL:${TIDYPOOL_SANITIZER}>,5000,30000>)
if(TIDYPOOL_SANITIZER)
  return()
endif()
target_sources(pool_properties_test PRIVATE tests/races_test.cpp)

tidypool_test(mutants_test SOURCES tests/mutants_test.cpp
  LIBRARIES tidypool_mutants program_property)

# The pool's sources once more, with each atomic operation a scheduling point.
get_target_property(pool_sources tidypool SOURCES)
list(TRANSFORM pool_sources PREPEND ${PROJECT_SOURCE_DIR}/core/ REGEX "^src/")
tidypool_test(pool_atomics_test SOURCES tests/pool_atomics_test.cpp ${pool_sources}
  LIBRARIES tidypool_programs)
tidypool_instrument(pool_atomics_test)
set_target_properties(pool_atomics_test PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)

if(TIDYPOOL_BENCH)
  add_executable(mutants_bench bench/mutants_bench.cpp bench/real_threads.cpp)
  target_link_libraries(mutants_bench PRIVATE tidypool_mutants tidypool_programs)
endif()
