find_library(CMOCKA cmocka REQUIRED)
set(PROGRAM_FILES ${PROJECT_SOURCE_DIR}/build/programs/files)

file(GLOB TEST_SOURCES CONFIGURE_DEPENDS test_*.c)
foreach(source IN LISTS TEST_SOURCES)
    get_filename_component(name ${source} NAME_WE)
    add_executable(${name} ${source})
    target_link_libraries(${name} PRIVATE fuzz_targets ${CMOCKA})
    target_compile_definitions(${name} PRIVATE PROGRAM_FILES="${PROGRAM_FILES}"
                                               TEST_DATA="${PROJECT_SOURCE_DIR}/tests/data")
    add_test(NAME ${name} COMMAND ${name})
endforeach()

# ThreadSanitizer goes with no other, so it needs an agent of its own.
add_library(racing_agent STATIC ${AGENT_SOURCES} ${SHARED_SOURCES})
target_compile_options(racing_agent PUBLIC -fno-sanitize=all -fsanitize=thread -Wno-tsan -O0)
target_link_options(racing_agent PUBLIC -fno-sanitize=all -fsanitize=thread)
add_executable(races test_lock_free.c)
target_link_libraries(races PRIVATE racing_agent ${CMOCKA})
set_target_properties(racing_agent races PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
add_test(NAME races COMMAND races)

# Instrumented code would take a hundred times as many single steps.
target_compile_options(test_unwind PRIVATE -O2 -fomit-frame-pointer -fno-sanitize=all)

# Never built here; listed so that clang-tidy knows how they are compiled.
file(GLOB NATIVE_WORKLOADS ${PROJECT_SOURCE_DIR}/tests/programs/native/*.c
     ${PROJECT_SOURCE_DIR}/examples/*/*.c)
add_library(native_workloads OBJECT EXCLUDE_FROM_ALL ${NATIVE_WORKLOADS})
target_compile_options(native_workloads PRIVATE -Wno-missing-prototypes)
