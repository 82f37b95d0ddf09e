find_library(CMOCKA cmocka REQUIRED)
set(PROGRAM_FILES ${PROJECT_SOURCE_DIR}/build/programs/files)

file(GLOB TEST_SOURCES CONFIGURE_DEPENDS test_*.c)
foreach(source IN LISTS TEST_SOURCES)
    get_filename_component(name ${source} NAME_WE)
    add_executable(${name} ${source})
    target_link_libraries(${name} PRIVATE agent cli ${CMOCKA})
    target_compile_definitions(${name} PRIVATE PROGRAM_FILES="${PROGRAM_FILES}"
                                               TEST_DATA="${PROJECT_SOURCE_DIR}/tests/data")
    add_test(NAME ${name} COMMAND ${name})
endforeach()

# Instrumented code would take a hundred times as many single steps.
target_compile_options(test_unwind PRIVATE -O2 -fomit-frame-pointer -fno-sanitize=all)

# Never built here; listed so that clang-tidy knows how they are compiled.
file(GLOB NATIVE_WORKLOADS ${PROJECT_SOURCE_DIR}/tests/programs/native/*.c)
add_library(native_workloads OBJECT EXCLUDE_FROM_ALL ${NATIVE_WORKLOADS})
target_compile_options(native_workloads PRIVATE -Wno-missing-prototypes)
