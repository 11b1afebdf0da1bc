# The findings are those of one release, which later ones may have mended.
find_program(TIDYPOOL_RUBY ruby)
execute_process(COMMAND ${TIDYPOOL_RUBY} -rconcurrent -e "print Concurrent::VERSION"
  OUTPUT_VARIABLE version ERROR_QUIET)
if(NOT version STREQUAL 1.1.6)
  tidypool_leave_out("the Ruby driver" "ruby and ruby-concurrent 1.1.6")
  return()
endif()

set(driver ${TIDYPOOL_RUBY} ${CMAKE_CURRENT_SOURCE_DIR}/driver.rb)

# finding(NAME STEP FIELD EXPECTED SEEN): findings/NAME.jsonl fails in just this way.
# The values are regular expressions.
function(finding name step field expected seen)
  driver_test(ruby.${name}
    ${tidypool} replay --json ${CMAKE_CURRENT_SOURCE_DIR}/findings/${name}.jsonl -- ${driver})
  set_tests_properties(drivers.ruby.${name} PROPERTIES PASS_REGULAR_EXPRESSION
    "{\"expected\":${expected},\"field\":\"${field}\",\"seen\":${seen}}.*\"step\":${step}}")
endfunction()

finding(grows_before_it_queues 2 workers 1 2)
finding(does_not_count_a_task_that_threw 2 completed 1 0)
finding(reports_a_discarded_task_as_accepted 3 result [["discarded"]] [["accepted"]])
finding(runs_in_the_caller_after_shutdown 2 result [["discarded"]] [["ran_in_caller"]])
finding(does_not_count_a_killed_task 2 completed 1 0)
finding(forgets_a_worker_that_still_runs 2 workers 1 0)
finding(kill_drops_the_queue 3 result "\\[2\\]" "\\[\\]")

driver_conforms(ruby.clear_of_its_findings 500 ${driver}
  [[{"elastic":false,"ops":["submit","finish","shutdown"],"policies":["abort"],"endings":["return"]}]])
driver_lacks_threads(ruby.says_that_it_has_no_thread conform ${TIDYPOOL_RUBY} -rconcurrent
  -e [[def Thread.new(*) = raise(ThreadError, "can't create Thread")]] -e [[load ARGV.shift]]
  ${CMAKE_CURRENT_SOURCE_DIR}/driver.rb)
