foreach(folder mutants rule_mutants refinement faults layers properties fuzz)
  add_subdirectory(${folder})
endforeach()
