find_path(Z3_INCLUDE_DIR z3++.h REQUIRED)
find_library(Z3_LIBRARY z3 REQUIRED)

add_library(tidypool_proof STATIC
  claims.cpp counted_state.cpp counterexample.cpp evidence.cpp fifo_search.cpp induction.cpp
  obligations.cpp symbolic_run.cpp)
target_include_directories(tidypool_proof SYSTEM PUBLIC ${Z3_INCLUDE_DIR})
target_link_libraries(tidypool_proof PUBLIC tidypool_model ${Z3_LIBRARY})
target_compile_options(tidypool_proof PRIVATE -O1)  # The time goes in Z3.
set_target_properties(tidypool_proof PROPERTIES POSITION_INDEPENDENT_CODE ON)
