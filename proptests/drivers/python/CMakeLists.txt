find_package(Python3 3.10 QUIET COMPONENTS Interpreter)
if(NOT Python3_FOUND)
  tidypool_leave_out("the Python driver" "python3, 3.10 or later")
  return()
endif()

driver_conforms(python 500 ${Python3_EXECUTABLE} ${CMAKE_CURRENT_SOURCE_DIR}/driver.py)
driver_test(python.passes_stress
  ${tidypool} stress --rounds 200 -- ${Python3_EXECUTABLE} -B ${CMAKE_CURRENT_SOURCE_DIR}/driver.py)

driver_test(python.logs_each_kind_of_executor ${CMAKE_COMMAND} -E env TIDYPOOL=${tidypool}
  ${Python3_EXECUTABLE} -B ${CMAKE_CURRENT_SOURCE_DIR}/test_logged_executor.py)
