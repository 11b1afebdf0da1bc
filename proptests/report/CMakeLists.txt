# An object library, so that the installed tidypool_check can hold it and need nothing else.
add_library(tidypool_report OBJECT progress.cpp report.cpp table.cpp text.cpp timeline.cpp)
set_target_properties(tidypool_report PROPERTIES POSITION_INDEPENDENT_CODE ON)
target_include_directories(tidypool_report PUBLIC include ${PROJECT_SOURCE_DIR})
install(DIRECTORY include/ DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})

tidypool_test(report_test SOURCES tests/report_test.cpp LIBRARIES tidypool_report)
