tidypool_part(tidypool_base SOURCES progress.cpp report.cpp table.cpp text.cpp timeline.cpp)

tidypool_test(report_test SOURCES tests/report_test.cpp LIBRARIES tidypool_base)
