foreach(folder mutants rule_mutants refinement faults fuzz)
  add_subdirectory(${folder})
endforeach()
