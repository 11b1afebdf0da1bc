foreach(folder report jsonl histories scheduler subjects mutants programs lockstep rule_mutants
               faults fuzz command drivers)
  add_subdirectory(${folder})
endforeach()
