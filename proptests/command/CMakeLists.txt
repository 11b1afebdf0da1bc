find_package(CLI11 2.1 REQUIRED)

add_executable(tidypool_command
  command_line.cpp evidence_table.cpp history_report.cpp lockstep_options.cpp main.cpp output.cpp
  overwrites.cpp search_options.cpp subcommand.cpp suite_options.cpp survival.cpp
  check.cpp conform.cpp driver.cpp explore.cpp prove.cpp replay.cpp run.cpp stress.cpp verify.cpp)
add_executable(tidypool::command ALIAS tidypool_command)
set_target_properties(tidypool_command PROPERTIES OUTPUT_NAME tidypool EXPORT_NAME command
  RUNTIME_OUTPUT_DIRECTORY $<1:${PROJECT_BINARY_DIR}/bin>)
target_compile_definitions(tidypool_command PRIVATE TIDYPOOL_VERSION="${PROJECT_VERSION}")
add_dependencies(tidypool_command tidypool_run)
target_compile_options(tidypool_command PRIVATE -O1)  # Nothing here is hot, and CLI11 is large.
target_link_libraries(tidypool_command PRIVATE tidypool_proof tidypool_histories tidypool_races
  tidypool_suites tidypool_subjects tidypool_programs tidypool_check CLI11::CLI11)
install(TARGETS tidypool_command EXPORT tidypool)
# What a porter or an operator needs beside the command.
install(FILES ${PROJECT_SOURCE_DIR}/models/recordings/jdk.jsonl
  DESTINATION ${CMAKE_INSTALL_DATADIR}/tidypool/recordings)
install(FILES ../drivers/java/logger/LoggedExecutor.java ../drivers/python/logged_executor.py
  DESTINATION ${CMAKE_INSTALL_DATADIR}/tidypool/loggers)

if(TIDYPOOL_TESTS)
  tidypool_test(command_test LIBRARIES tidypool_jsonl GTest::gmock SOURCES
    tests/check_test.cpp tests/conform_test.cpp tests/driver_test.cpp tests/explore_test.cpp
    tests/frame_test.cpp tests/losses_test.cpp tests/prove_test.cpp tests/replay_test.cpp
    tests/run_command.cpp tests/run_test.cpp tests/stress_test.cpp tests/suite_test.cpp tests/time_test.cpp
    tests/verify_test.cpp)
  target_compile_definitions(command_test PRIVATE
    TIDYPOOL_COMMAND="$<TARGET_FILE:tidypool_command>"
    PLANTED_DRIVER="$<TARGET_FILE:planted_driver>")
  add_subdirectory(tests/programs)
  foreach(program chromium z3)
    find_program(TIDYPOOL_${program} ${program})
    if(NOT TIDYPOOL_${program} AND NOT TIDYPOOL_SANITIZER)
      tidypool_leave_out("what ${program} makes of the command's files" ${program})
    endif()
  endforeach()
  tidypool_add_test(NAME run.passes_the_pools_own_tests TARGET core_test OPTIONS --schedules 8)
  add_dependencies(command_test tidypool_command planted_driver programs_to_run)
endif()
