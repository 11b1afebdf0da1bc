function(tidypool_example name output)
  add_executable(example_${name} ${name}.cpp)
  target_link_libraries(example_${name} PRIVATE tidypool::tidypool)
  target_compile_options(example_${name} PRIVATE -O0)
  add_test(NAME example.${name} COMMAND example_${name})
  set_tests_properties(example.${name} PROPERTIES
    PASS_REGULAR_EXPRESSION "^${output}\n$" LABELS examples TIMEOUT 60)
endfunction()

tidypool_example(hello "42\naccepted, so it runs")
tidypool_example(bounded "1000 served, 0 not")
tidypool_example(logged ".*\"start\".*\"end\".*\"terminated\".*")
tidypool_example(shutdown "shutdown: 3 finished, 0 handed back\nshutdown_now: 0 finished, 2 handed back")
tidypool_example(swallowed_interrupt "interrupted, and going on\nslept")
tidypool_example(restore_interrupt "swallowed: still looping\nrestored: stopped")
tidypool_example(uninterruptible
  "poll returned 0\nread holds up termination\nread returned 0 once the pipe was closed")
