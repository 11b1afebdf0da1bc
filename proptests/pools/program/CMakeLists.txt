tidypool_part(tidypool_program USES tidypool_base SOURCES
  abilities.cpp contract.cpp generate.cpp generate_fair.cpp payload.cpp program.cpp shrink.cpp)
