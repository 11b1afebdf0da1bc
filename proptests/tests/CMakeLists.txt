foreach(folder mutants rule_mutants refinement faults layers fuzz)
  add_subdirectory(${folder})
endforeach()
