add_library(fuzz_targets STATIC files.c images.c messages.c targets.c)
target_link_libraries(fuzz_targets PUBLIC agent cli)
target_include_directories(fuzz_targets PUBLIC .)

# Other builds list it so that clang-tidy knows how it is compiled.
add_executable(fuzzer EXCLUDE_FROM_ALL fuzzer.c)
target_link_libraries(fuzzer PRIVATE fuzz_targets -fsanitize=fuzzer)
