tidypool_part(tidypool_executor USES tidypool_judge SOURCES
  environment.cpp recorder.cpp subject_executor.cpp)

# The parts so far, for a program that must run on real threads and so cannot link the scheduler.
add_library(tidypool_harness STATIC)
target_link_libraries(tidypool_harness PUBLIC
  tidypool_base tidypool_program tidypool_judge tidypool_executor tidypool_model)
