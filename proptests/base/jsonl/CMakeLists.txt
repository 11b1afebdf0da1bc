find_package(nlohmann_json 3.11 REQUIRED GLOBAL)

add_library(tidypool_jsonl STATIC outline.cpp reader.cpp value.cpp)
set_target_properties(tidypool_jsonl PROPERTIES POSITION_INDEPENDENT_CODE ON)
target_include_directories(tidypool_jsonl PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(tidypool_jsonl PUBLIC nlohmann_json::nlohmann_json)

tidypool_test(jsonl_test SOURCES tests/jsonl_test.cpp LIBRARIES tidypool_jsonl)
