foreach(folder mutants rule_mutants refinement faults layers logged properties fuzz oracle)
  add_subdirectory(${folder})
endforeach()
