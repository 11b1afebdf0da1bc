find_program(TIDYPOOL_CARGO cargo)
file(GLOB serde_json /usr/share/cargo/registry/serde_json-1*)
if(NOT TIDYPOOL_CARGO OR NOT serde_json)
  tidypool_leave_out("the Rust port" "cargo and librust-serde-json-dev")
  return()
endif()

# Cargo writes its lock file beside the manifest, so it works on links in the build tree.
foreach(part Cargo.toml .cargo src tests)
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/${part} ${CMAKE_CURRENT_BINARY_DIR}/${part} SYMBOLIC)
endforeach()

set(driver ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/rust_driver)
set(cargo_flags --quiet --offline --target-dir target)
file(GLOB sources CONFIGURE_DEPENDS src/*.rs)
add_custom_command(OUTPUT ${driver}
  COMMAND ${TIDYPOOL_CARGO} build ${cargo_flags}
  COMMAND ${CMAKE_COMMAND} -E copy target/debug/rust_driver ${driver}
  DEPENDS Cargo.toml ${sources}
  COMMENT "Building the Rust port")

# A copy with races planted in it. It shares the build folder, so serde_json is compiled once.
set(planted ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/rust_driver_with_races)
file(GLOB parts RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} Cargo.toml src/*.rs)
add_custom_command(OUTPUT ${planted}
  COMMAND patcher ${CMAKE_CURRENT_SOURCE_DIR}/races.mutants ${CMAKE_CURRENT_SOURCE_DIR} planted ${parts}
  COMMAND sed -i -E s/rust_[a-z]+/&_with_races/\;s/0.1.0/0.1.0-planted/ planted/Cargo.toml
  COMMAND ${TIDYPOOL_CARGO} build ${cargo_flags} --manifest-path planted/Cargo.toml
  COMMAND ${CMAKE_COMMAND} -E copy target/debug/rust_driver_with_races ${planted}
  DEPENDS ${driver} patcher races.mutants
  COMMENT "Planting races in a copy of the Rust port" VERBATIM)
add_custom_target(rust_port ALL DEPENDS ${driver} ${planted})

driver_conforms(rust 2000 ${driver})
driver_test(rust.passes_stress ${tidypool} stress --rounds 1000 --strict -- ${driver})

foreach(search conform stress)
  driver_lacks_threads(rust.says_that_it_has_no_thread_to_${search} ${search}
    env RUST_MIN_STACK=1000000000000000 ${driver})
endforeach()

function(planted_race name promise)
  driver_has_race(rust.stress_finds_${name} ${promise} ${ARGN} -- ${planted})
  set_tests_properties(drivers.rust.stress_finds_${name} PROPERTIES ENVIRONMENT RUST_PORT_RACE=${name})
endfunction()
planted_race(admits_late "no_task_lost|terminated_means_no_workers")
planted_race(retires_late no_task_lost)
planted_race(sleeps_late terminates)
planted_race(tidies_late terminated_once)
planted_race(removes_late "no_task_lost|runs_at_most_once")
planted_race(grows_late "within_max_size|within_capacity|model_order" --strict)

set(example ${CMAKE_CURRENT_BINARY_DIR}/target/debug/rust_example)
driver_test(rust.passes_run ${tidypool} run --schedules 500 -- ${example})
function(race_under_run name example_name)
  driver_test(rust.run_finds_${name}_and_replays_it sh -c
    "token=$(\"$0\" run -- \"$@\" | grep -o -- '--replay [^ ]*') && \"$0\" run $token -- \"$@\""
    ${tidypool} ${example}_with_races ${example_name})
  set_tests_properties(drivers.rust.run_finds_${name}_and_replays_it PROPERTIES
    ENVIRONMENT RUST_PORT_RACE=${name} PASS_REGULAR_EXPRESSION "FAIL [a-z_]+:.*\\(replayed\\)")
endfunction()
race_under_run(admits_late submit_against_shutdown)
race_under_run(sleeps_late submit_against_shutdown)
race_under_run(tidies_late two_shutdowns)
race_under_run(retires_late submits_against_retirement)
race_under_run(grows_late submits_against_retirement)
race_under_run(removes_late remove_against_take)

driver_test(rust.loses_no_task_in_a_race ${TIDYPOOL_CARGO} test ${cargo_flags})
