if(NOT TIDYPOOL_TESTS)
  return()
endif()

find_package(rapidcheck REQUIRED)
add_library(program_property STATIC property.cpp)
target_link_libraries(program_property PUBLIC tidypool_programs PRIVATE rapidcheck)
target_compile_options(program_property PRIVATE -O0)

tidypool_test(pool_properties_test SOURCES pool_properties_test.cpp
  LIBRARIES program_property)
# A sanitizer slows each schedule down, so it gets a smaller sample and none of what follows.
target_compile_definitions(pool_properties_test PRIVATE
  SAMPLE_SIZE=$<IF:$<BOOL:${TIDYPOOL_SANITIZER}>,1000,30000>)
if(TIDYPOOL_SANITIZER)
  return()
endif()
target_sources(pool_properties_test PRIVATE races_test.cpp)

tidypool_test(mutants_test SOURCES mutants_test.cpp
  LIBRARIES tidypool_mutants program_property)

tidypool_test(pool_memory_test SOURCES pool_memory_test.cpp LIBRARIES tidypool_programs)
tidypool_instrument(pool_memory_test MEMORY)

tidypool_mutated_pool(tidypool_order_mutants ../mutants/orders.mutants)
target_compile_options(tidypool_order_mutants PRIVATE -O0)
tidypool_instrument(tidypool_order_mutants MEMORY)
tidypool_test(orders_test SOURCES orders_test.cpp
  LIBRARIES tidypool_order_mutants tidypool::check)
tidypool_instrument(orders_test MEMORY)

if(TIDYPOOL_BENCH)
  add_executable(search_bench search_bench.cpp)
  target_link_libraries(search_bench PRIVATE tidypool_mutants tidypool_programs tidypool_subjects)
endif()
