foreach(folder mutants rule_mutants refinement faults layers logged properties fuzz oracle)
  add_subdirectory(${folder})
endforeach()

if(TIDYPOOL_TESTS)
  set(layering -P ${CMAKE_CURRENT_SOURCE_DIR}/layering.cmake)
  add_test(NAME Layering.NoIncludePointsTheWrongWay
    COMMAND ${CMAKE_COMMAND} -DROOT=${PROJECT_SOURCE_DIR} ${layering})

  set(planted ${CMAKE_CURRENT_BINARY_DIR}/planted_includes)
  file(WRITE ${planted}/proptests/search/planted.hpp
    "#include \"proptests/pools/program/call.hpp\"\n#include \"models/pool.hpp\"\n")
  add_test(NAME Layering.FindsPlantedIncludes COMMAND ${CMAKE_COMMAND} -DROOT=${planted} ${layering})
  set_tests_properties(Layering.FindsPlantedIncludes PROPERTIES
    PASS_REGULAR_EXPRESSION "points the wrong way.*knows of the pool")
endif()
