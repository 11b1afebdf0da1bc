# The findings are those of one release, which later ones may have mended.
find_program(TIDYPOOL_RUBY ruby)
execute_process(COMMAND ${TIDYPOOL_RUBY} -rconcurrent -e "print Concurrent::VERSION"
  OUTPUT_VARIABLE version ERROR_QUIET)
if(NOT version STREQUAL 1.1.6)
  message(STATUS "Leaving out the Ruby driver: it needs ruby and ruby-concurrent 1.1.6")
  return()
endif()
