add_library(tidypool_model STATIC plain_state.cpp pool.cpp settled_pool.cpp)
target_include_directories(tidypool_model PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}>)
set_target_properties(tidypool_model PROPERTIES POSITION_INDEPENDENT_CODE ON)

# The checks of a user's executor need the rules, and no solver.
if(NOT TIDYPOOL_CHECK)
  return()
endif()

add_subdirectory(proof)

tidypool_test(model_test LIBRARIES tidypool_proof GTest::gmock SOURCES
  tests/abstraction_test.cpp tests/manual_test.cpp tests/pool_test.cpp tests/proof_test.cpp)

if(TIDYPOOL_TESTS)
  add_subdirectory(jdk)
endif()
