find_package(Java 9 QUIET COMPONENTS Runtime Development)  # --release came with javac 9.
find_file(TIDYPOOL_GSON gson.jar PATHS /usr/share/java)
if(NOT Java_FOUND OR NOT TIDYPOOL_GSON)
  tidypool_leave_out("the JDK driver" "default-jdk-headless and libgoogle-gson-java")
  return()
endif()

include(UseJava)
set(CMAKE_JAVA_COMPILE_FLAGS --release 8 -Xlint:all,-options)
set(bin ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
configure_file(driver/manifest.in manifest)
add_jar(jdk_driver
  SOURCES driver/Activity.java driver/Driver.java driver/Round.java driver/Subject.java
    driver/WatchedQueue.java logger/LoggedExecutor.java
  INCLUDE_JARS ${TIDYPOOL_GSON} MANIFEST ${CMAKE_CURRENT_BINARY_DIR}/manifest
  ENTRY_POINT tidypool.driver.Driver OUTPUT_DIR ${bin})

# A run of a few seconds never repays the optimising compiler.
set(driver ${Java_JAVA_EXECUTABLE} -XX:TieredStopAtLevel=1 -jar ${bin}/jdk_driver.jar)
driver_conforms(jdk 2000 ${driver})
driver_has_race(jdk.strands_a_task_under_stress no_task_lost -- ${driver})

driver_test(jdk.overflows_under_discard_oldest_on_hand_off
  ${tidypool} replay ${CMAKE_CURRENT_SOURCE_DIR}/discard_oldest_on_hand_off.jsonl -- ${driver})
set_tests_properties(drivers.jdk.overflows_under_discard_oldest_on_hand_off
  PROPERTIES PASS_REGULAR_EXPRESSION "at step 2.*StackOverflowError")

# What Ruby's findings expect is what the live JDK does.
file(GLOB ruby_findings CONFIGURE_DEPENDS ../ruby/findings/*.jsonl)
driver_test(jdk.passes_the_scenarios_that_ruby_fails ${tidypool} replay ${ruby_findings} -- ${driver})

add_jar(jdk_logger_test SOURCES logger/LoggedExecutor.java tests/LoggerTest.java
  ENTRY_POINT tidypool.tests.LoggerTest OUTPUT_DIR ${bin})
driver_test(jdk.logs_each_kind_of_executor
  ${Java_JAVA_EXECUTABLE} -jar ${bin}/jdk_logger_test.jar ${tidypool})
