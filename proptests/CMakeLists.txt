# Always static: only a definition in the executable is sure to come before libc's.
add_library(tidypool_check STATIC
  $<TARGET_OBJECTS:tidypool_scheduler> $<TARGET_OBJECTS:tidypool_report>
  $<TARGET_OBJECTS:tidypool_harness> $<TARGET_OBJECTS:tidypool_model>
  executor/subject_executor.cpp judge/contract.cpp program/payload.cpp
  run/explore_subject.cpp run/program_search.cpp run/scheduled.cpp run/subject_report.cpp
  run/subject_run.cpp)
add_library(tidypool::check ALIAS tidypool_check)
set_target_properties(tidypool_check PROPERTIES POSITION_INDEPENDENT_CODE ON EXPORT_NAME check)
target_compile_features(tidypool_check PUBLIC cxx_std_20)
# A tail call leaves no frame, so a report could not give its line.
target_compile_options(tidypool_check INTERFACE -fno-optimize-sibling-calls)
target_include_directories(tidypool_check PUBLIC
  $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>
  $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/report/include>
  $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/scheduler/include>
  $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>
  PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(tidypool_check PUBLIC Threads::Threads PRIVATE ${CMAKE_DL_LIBS})

# What every way to run shares. An object library, so that the installed tidypool_check can hold it
# and need nothing else. It uses the model's headers alone, and whoever links it links tidypool_report.
add_library(tidypool_harness OBJECT
  executor/recorder.cpp histories/history.cpp histories/write.cpp
  judge/event_index.cpp judge/judge.cpp judge/promises.cpp
  judge/strict/calls.cpp judge/strict/model_run.cpp judge/strict/moves.cpp judge/strict/order.cpp
  judge/strict/traced_pool.cpp
  program/abilities.cpp program/contract.cpp program/generate.cpp program/generate_fair.cpp
  program/program.cpp program/shrink.cpp)
set_target_properties(tidypool_harness PROPERTIES POSITION_INDEPENDENT_CODE ON)
target_include_directories(tidypool_harness PUBLIC include)
target_link_libraries(tidypool_harness PUBLIC tidypool_report)

add_subdirectory(report)
add_subdirectory(scheduler)
if(NOT TIDYPOOL_CHECK)
  return()
endif()

install(TARGETS tidypool_check EXPORT tidypool)
install(DIRECTORY include/ TYPE INCLUDE)
foreach(folder jsonl histories subjects tests run tests/fuzz command drivers)
  add_subdirectory(${folder})
endforeach()
