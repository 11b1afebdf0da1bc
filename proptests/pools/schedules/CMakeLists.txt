tidypool_part(tidypool_schedules USES tidypool_executor tidypool_search SOURCES
  duties.cpp excuses.cpp explore_subject.cpp program_kind.cpp scheduled.cpp
  subject_report.cpp subject_run.cpp)
