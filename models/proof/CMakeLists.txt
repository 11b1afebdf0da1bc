find_path(Z3_INCLUDE_DIR z3++.h REQUIRED)
find_library(Z3_LIBRARY z3 REQUIRED)

add_library(tidypool_proof STATIC
  claims.cpp counted_state.cpp counterexample.cpp evidence.cpp fine_claims.cpp fine_obligations.cpp
  obligations.cpp query.cpp symbolic_run.cpp witnesses.cpp)
set_target_properties(tidypool_proof PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
target_include_directories(tidypool_proof SYSTEM PUBLIC ${Z3_INCLUDE_DIR})
target_link_libraries(tidypool_proof PUBLIC tidypool_model ${Z3_LIBRARY})
target_compile_options(tidypool_proof PRIVATE -O0)  # The time goes in Z3.
set_target_properties(tidypool_proof PROPERTIES POSITION_INDEPENDENT_CODE ON)
