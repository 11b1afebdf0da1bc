# The Spin model of the JDK's algorithm. One verifier serves every test: see settings.h.
if(TIDYPOOL_SANITIZER)
  return()
endif()

find_program(SPIN_EXECUTABLE spin)
if(NOT SPIN_EXECUTABLE)
  tidypool_leave_out("the JDK's algorithm" spin)
  return()
endif()
enable_language(C)

set(model pool.pml state.pml admission.pml worker.pml termination.pml)
list(TRANSFORM model PREPEND ${CMAKE_CURRENT_SOURCE_DIR}/)
add_custom_command(OUTPUT pan.c DEPENDS ${model} VERBATIM
  # -o2 keeps variables that are only asserted on.
  COMMAND ${SPIN_EXECUTABLE} -o2 -a ${CMAKE_CURRENT_SOURCE_DIR}/pool.pml)
add_executable(jdk_verifier ${CMAKE_CURRENT_BINARY_DIR}/pan.c)
target_include_directories(jdk_verifier PRIVATE .)
target_compile_options(jdk_verifier PRIVATE -O2 -w)
# Nearly every step touches shared state, so partial-order reduction would save little.
target_compile_definitions(jdk_verifier PRIVATE NOREDUCE NOFAIR MEMLIM=4096)
set_target_properties(jdk_verifier PROPERTIES UNITY_BUILD OFF)

set(fixed core_size=2 max_size=2)
set(single core_size=1 max_size=1)
set(elastic core_size=1 max_size=2 capacity=1)
set(expiring core_size=2 max_size=2 core_timeout=1)
set(coreless core_size=0 max_size=2)
set(throwing core_size=2 max_size=2 tasks_throw=1)
set(pools fixed single elastic expiring coreless throwing)

# EXPECT is a promise's name, `endless_run`, or `nothing` for a complete search with no fault.
function(jdk_test name expect pool tasks)
  set(scratch ${CMAKE_CURRENT_BINARY_DIR}/runs/${name})
  file(MAKE_DIRECTORY ${scratch})
  add_test(NAME Jdk.${name} WORKING_DIRECTORY ${scratch}
    COMMAND ${CMAKE_COMMAND} -DVERIFIER=$<TARGET_FILE:jdk_verifier> -DEXPECT=${expect}
            -P ${CMAKE_CURRENT_SOURCE_DIR}/expect.cmake)
  set(settings ${${pool}} tasks=${tasks} ${ARGN})
  set_tests_properties(Jdk.${name} PROPERTIES ENVIRONMENT "${settings}" LABELS spin TIMEOUT 300)
endfunction()

function(needed mechanism promise pool)
  jdk_test(without.${mechanism}.breaks.${promise} ${promise} ${pool} 2 without=${mechanism})
endfunction()

# Three tasks on the first pool, and two on each of the others.
function(spare mechanism)
  set(tasks 3)
  foreach(pool IN LISTS ARGN)
    jdk_test(without.${mechanism}.breaks_nothing.${pool} nothing ${pool} ${tasks}
      without=${mechanism})
    set(tasks 2)
  endforeach()
endfunction()

jdk_test(as_shipped.breaks.no_task_lost no_task_lost single 2 mended=0)
jdk_test(as_shipped.breaks.terminates terminates single 2 mended=0)
jdk_test(failed_thread.breaks.queue_is_served queue_is_served single 2 factory_fails=1)

foreach(pool IN LISTS pools)
  jdk_test(mended.two_tasks.${pool} nothing ${pool} 2)
endforeach()
foreach(pool fixed single expiring)
  jdk_test(mended.three_tasks.${pool} nothing ${pool} 3)
endforeach()
jdk_test(mended.three_tasks.elastic nothing elastic 3 flags=-a)  # Two tasks never make it grow.

# The harness itself: an incomplete search must not count as a clean one.
jdk_test(harness.notices_a_cut_off nothing fixed 2 flags=-m40)
set_tests_properties(Jdk.harness.notices_a_cut_off PROPERTIES
  PASS_REGULAR_EXPRESSION "The search was cut off")

needed(packed_word            terminated_means_no_workers fixed)
needed(reservation_swap       within_max_size             single)
needed(admission_check        no_admission_after_shutdown fixed)
needed(failed_start_tidies    terminates                  fixed)
needed(shutdown_recheck       no_task_lost                single)
needed(reject_only_if_removed runs_at_most_once           single)
needed(remove_tidies          terminates                  single)
needed(empty_pool_recheck     queue_is_served             coreless)
needed(worker_lock            shutdown_spares_tasks       fixed)
needed(serve_after_shutdown   endless_run                 single)
needed(clear_interrupt        shutdown_spares_tasks       fixed)
needed(stop_recheck           stop_interrupts_tasks       fixed)
needed(self_interrupt         stop_interrupts_tasks       fixed)
needed(exit_tidies            terminates                  fixed)
needed(replacement            queue_is_served             coreless)
needed(forward_only           state_only_advances         fixed)
needed(hook_under_lock        hook_before_tidying         fixed)
needed(shutdown_tidies        terminates                  fixed)
needed(stop_interrupts_all    stop_interrupts_tasks       fixed)
needed(drain                  no_task_lost                single)
needed(tidy_waits_for_queue   no_task_lost                coreless)
needed(interrupt_relay        terminates                  single)
needed(tidying_swap           terminated_once             fixed)
jdk_test(without.retire_swap.breaks.endless_run endless_run elastic 3
  without=retire_swap flags=-a)

spare(start_recheck       ${pools})
spare(starting_lock       ${pools})
spare(shutdown_wakes_idle ${pools})
spare(last_worker_stays   expiring coreless)
