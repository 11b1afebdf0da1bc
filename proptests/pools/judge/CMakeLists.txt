tidypool_part(tidypool_judge USES tidypool_program SOURCES
  contract.cpp doubts.cpp event_index.cpp history.cpp judge.cpp promises.cpp write.cpp
  strict/calls.cpp strict/model_run.cpp strict/moves.cpp strict/order.cpp strict/traced_pool.cpp)
