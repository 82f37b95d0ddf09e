cmake_minimum_required(VERSION 3.18)
project(corscope VERSION 0.1.0 LANGUAGES C DESCRIPTION "A profiler for .NET on Linux")

# The ports that exist. A source folder with one of these names is compiled only for that target.
set(SYSTEMS linux)
set(PROCESSORS x86_64)
string(TOLOWER ${CMAKE_SYSTEM_NAME} SYSTEM)

include(CheckSymbolExists)
check_symbol_exists(__GLIBC__ features.h HAVE_GLIBC)
if(NOT SYSTEM IN_LIST SYSTEMS OR NOT CMAKE_SYSTEM_PROCESSOR IN_LIST PROCESSORS OR NOT HAVE_GLIBC)
    message(FATAL_ERROR "corscope supports Linux on x86-64 with glibc, and this is "
                        "${CMAKE_SYSTEM_NAME} on ${CMAKE_SYSTEM_PROCESSOR} (glibc: ${HAVE_GLIBC}).")
endif()

option(CORSCOPE_CHECKED "Build with the unit tests, sanitizers and warnings as errors" OFF)
option(CORSCOPE_FUZZ "With that and clang, build for libFuzzer" OFF)
set(CORSCOPE_SYSROOT "" CACHE PATH "Build the packages, against the old glibc in this folder")
if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE RelWithDebInfo CACHE STRING "" FORCE)
endif()

# GNU extensions: inline assembly in the agent, and typeof in stb_ds.
set(CMAKE_C_STANDARD 17)
set(CMAKE_C_EXTENSIONS ON)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
add_compile_definitions(_GNU_SOURCE)
add_compile_options(-Wall -Wextra -Wshadow -Wconversion -Wstrict-prototypes -Wmissing-prototypes
                    -Wvla -ffunction-sections -fdata-sections)
add_link_options(LINKER:--gc-sections,--as-needed,-z,now,-z,relro)
if(CORSCOPE_CHECKED)
    add_compile_options(-Werror -O1 -g1 -fsanitize=address,undefined -fno-sanitize-recover=all)
    add_link_options(-fsanitize=address,undefined)
    # Its hash function shifts into the sign bit.
    set_source_files_properties(src/cli/support/stb_ds.c PROPERTIES COMPILE_OPTIONS
                                -fno-sanitize=undefined)
    # Its handler does not return, and would leave its stack marked as poisoned.
    set_source_files_properties(src/agent/sampling/linux/fault_stacks_sigsafe.c PROPERTIES
                                COMPILE_OPTIONS -fno-sanitize=address)
endif()
if(CORSCOPE_FUZZ)
    add_compile_options(-fsanitize=fuzzer-no-link -Wno-error)
    # GCC defines it by itself, and clang does not.
    add_compile_definitions(__SANITIZE_ADDRESS__)
endif()

if(CORSCOPE_SYSROOT)
    # The other libraries' headers are still this machine's.
    add_compile_options(--sysroot=${CORSCOPE_SYSROOT} -idirafter/usr/include
                        -idirafter/usr/include/${CMAKE_LIBRARY_ARCHITECTURE}
                        -Werror=implicit-function-declaration)
    # -B and -L put its libc before the one that the compiler knows of.
    add_link_options(--sysroot=${CORSCOPE_SYSROOT} -B${CORSCOPE_SYSROOT}/usr/lib64
                     -L${CORSCOPE_SYSROOT}/usr/lib64 -L${CORSCOPE_SYSROOT}/lib64)
endif()

# Folders that are named after a processor hold its version of the same headers and functions.
include_directories(include src src/shared/platform/${CMAKE_SYSTEM_PROCESSOR}
                    src/agent/probes/${CMAKE_SYSTEM_PROCESSOR})

# Lists the C files under a folder, without those of other systems and processors.
function(find_sources result folder)
    file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR} ${folder}/*.c)
    set(other_ports ${SYSTEMS} ${PROCESSORS})
    list(REMOVE_ITEM other_ports ${SYSTEM} ${CMAKE_SYSTEM_PROCESSOR})
    foreach(port IN LISTS other_ports)
        list(FILTER sources EXCLUDE REGEX "/${port}/")
    endforeach()
    list(TRANSFORM sources PREPEND ${PROJECT_SOURCE_DIR}/)
    set(${result} ${sources} PARENT_SCOPE)
endfunction()

# What the agent shares with the CLI needs libc only.
find_sources(SHARED_SOURCES src/shared)
find_sources(AGENT_SOURCES src/agent)
find_sources(CLI_SOURCES src/cli)
set(AGENT_MAIN ${PROJECT_SOURCE_DIR}/src/agent/session/factory.c)
set(CLI_MAIN ${PROJECT_SOURCE_DIR}/src/cli/commands/main.c)
list(REMOVE_ITEM AGENT_SOURCES ${AGENT_MAIN})
list(REMOVE_ITEM CLI_SOURCES ${CLI_MAIN})

set(PAGE_SOURCE ${PROJECT_BINARY_DIR}/report_page.c)
file(GLOB WEB_FILES CONFIGURE_DEPENDS web/*)
add_custom_command(
    OUTPUT ${PAGE_SOURCE}
    COMMAND ${CMAKE_COMMAND} -DWEB=${PROJECT_SOURCE_DIR}/web -DOUTPUT=${PAGE_SOURCE}
            -P ${PROJECT_SOURCE_DIR}/cmake/embed_page.cmake
    DEPENDS ${WEB_FILES} cmake/embed_page.cmake)

find_library(ZLIB_ARCHIVE libz.a REQUIRED)
find_library(JANSSON_ARCHIVE libjansson.a REQUIRED)
# The line editor, and what it needs. The last also has the hashes of source files.
foreach(name edit tinfo bsd md)
    find_library(${name}_ARCHIVE lib${name}.a REQUIRED)
    list(APPEND EDITOR_ARCHIVES ${${name}_ARCHIVE})
endforeach()

add_library(shared STATIC ${SHARED_SOURCES})
# These are part of libc only since glibc 2.34.
target_link_libraries(shared PUBLIC pthread rt dl)

add_library(agent STATIC ${AGENT_SOURCES})
target_link_libraries(agent PUBLIC shared)
# The probes of --requests run for each request, with cold caches, and call many small functions of
# these files. So we let the linker inline them. The objects keep their machine code too, since the
# check for signal safety reads it.
if(CMAKE_C_COMPILER_ID STREQUAL GNU AND NOT CORSCOPE_CHECKED)
    set(PROBE_SOURCES ${AGENT_SOURCES})
    list(FILTER PROBE_SOURCES INCLUDE REGEX
         "src/agent/(async/|requests/|events/ring|core/(heap_gate|callback_guard))")
    set_source_files_properties(${PROBE_SOURCES} PROPERTIES COMPILE_OPTIONS
                                "-flto;-ffat-lto-objects")
endif()

add_library(corscope_agent MODULE ${AGENT_MAIN})
target_link_libraries(corscope_agent PRIVATE agent)
# Signal handlers and threads outlive any dlclose(). The build id names the agent's socket.
target_link_options(corscope_agent PRIVATE LINKER:-z,nodelete,--build-id
                    $<$<NOT:$<BOOL:${CORSCOPE_FUZZ}>>:LINKER:-z,defs>)

add_library(cli STATIC ${CLI_SOURCES} ${PAGE_SOURCE})
target_link_libraries(cli PUBLIC shared ${ZLIB_ARCHIVE} ${JANSSON_ARCHIVE} ${EDITOR_ARCHIVES}
                      -l:libsupc++.a m)

set(AGENT_FILE ${PROJECT_BINARY_DIR}/libcorscope_agent.so)
set_source_files_properties(src/cli/target/agent_image.c PROPERTIES OBJECT_DEPENDS ${AGENT_FILE}
                            COMPILE_DEFINITIONS AGENT_BUILT_AT="${AGENT_FILE}")

add_executable(corscope ${CLI_MAIN})
target_compile_definitions(cli PUBLIC CORSCOPE_VERSION="${PROJECT_VERSION}")
target_link_libraries(corscope PRIVATE cli)

include(cmake/install.cmake)
if(CORSCOPE_SYSROOT)
    include(cmake/package.cmake)
endif()

if(CORSCOPE_CHECKED)
    enable_testing()
    add_subdirectory(tests/fuzz)
    add_subdirectory(tests/unit)
endif()
