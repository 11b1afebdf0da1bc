tidypool_test(rule_mutants_test SOURCES mutants.cpp mutants_test.cpp
  LIBRARIES tidypool_lockstep tidypool_proof)
