foreach(folder mutants rule_mutants refinement faults layers)
  add_subdirectory(${folder})
endforeach()
