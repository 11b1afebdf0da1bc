tidypool_part(tidypool_schedules USES tidypool_executor tidypool_scheduler SOURCES
  explore_subject.cpp program_search.cpp scheduled.cpp subject_report.cpp subject_run.cpp)
