foreach(folder mutants rule_mutants faults fuzz)
  add_subdirectory(${folder})
endforeach()
