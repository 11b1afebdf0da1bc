add_library(tidypool_races STATIC campaign.cpp generate.cpp race.cpp round.cpp shipped_pool.cpp)
set_target_properties(tidypool_races PROPERTIES POSITION_INDEPENDENT_CODE ON)
target_compile_options(tidypool_races PRIVATE -O1)
target_link_libraries(tidypool_races PUBLIC tidypool_lockstep tidypool_histories)
