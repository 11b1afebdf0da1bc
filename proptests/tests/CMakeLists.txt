foreach(folder mutants rule_mutants refinement faults layers logged properties fuzz)
  add_subdirectory(${folder})
endforeach()
