tidypool_part(tidypool_base SOURCES as_page.cpp as_text.cpp folding.cpp interrupts.cpp progress.cpp
  report.cpp result.cpp table.cpp text.cpp timeline.cpp wording.cpp)

tidypool_test(report_test SOURCES tests/report_test.cpp LIBRARIES tidypool_base)
