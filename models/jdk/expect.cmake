# Runs VERIFIER with the settings in the environment, and fails unless it finds just what EXPECT
# names: a broken promise, `endless_run` or `nothing`.

# -E: a sleeping worker is no fault in itself; the model judges each quiet state.
set(flags -E -n $ENV{flags})
if("$ENV{tasks}" LESS 3)
  list(APPEND flags -w20 -a)  # A small search needs no large table, and can afford to seek cycles.
endif()
if(NOT EXPECT STREQUAL "nothing")
  set(ENV{only} ${EXPECT})
endif()
execute_process(COMMAND ${VERIFIER} ${flags} OUTPUT_VARIABLE report ERROR_VARIABLE report)
message("${report}")

function(require pattern)
  if(NOT report MATCHES "${pattern}")
    message(FATAL_ERROR "Expected ${EXPECT}, but the report lacks \"${pattern}\".")
  endif()
endfunction()

if(EXISTS pool.pml.trail)
  execute_process(COMMAND ${VERIFIER} -S pool.pml.trail OUTPUT_VARIABLE story)
  string(REGEX REPLACE "(pan:1|spin): .*" "" story "${story}")
  message("The counterexample (1 and 2 submit, 3 shuts down, 4 to 7 are workers):\n${story}")
  file(REMOVE pool.pml.trail)
endif()

if(EXPECT STREQUAL "endless_run")
  require("pan:1: acceptance cycle")
elseif(NOT EXPECT STREQUAL "nothing")
  require("pan:1: assertion violated ${EXPECT} ")
else()
  require("Full statespace search")
  require("errors: 0\n")
  if(report MATCHES "Search not completed|depth too small|out of memory|MEMLIM")
    message(FATAL_ERROR "The search was cut off: ${CMAKE_MATCH_0}.")
  endif()
  if(DEFINED ENV{without})  # A misspelt name would break nothing too.
    require("took away $ENV{without}\n")
  endif()
endif()

if(DEFINED ENV{without})
  file(READ ${CMAKE_CURRENT_LIST_DIR}/../../docs/shutdown.md manual)
  if(NOT manual MATCHES "\n\\| `$ENV{without}` \\|[^|]*\\| `${EXPECT}`")
    message(FATAL_ERROR "docs/shutdown.md has no row in which $ENV{without} breaks ${EXPECT}.")
  endif()
endif()
