# An object library, so that the installed tidypool_check can hold it and need nothing else. It
# uses the model's headers alone, and whoever links it also links tidypool_report.
add_library(tidypool_judge OBJECT digest.cpp history.cpp judge.cpp promises.cpp write.cpp)
set_target_properties(tidypool_judge PROPERTIES POSITION_INDEPENDENT_CODE ON)
target_include_directories(tidypool_judge PUBLIC ${PROJECT_SOURCE_DIR})
