cmake_minimum_required(VERSION 3.18)
project(corscope VERSION 0.1.0 LANGUAGES C)

include(CheckSymbolExists)
check_symbol_exists(__GLIBC__ features.h HAVE_GLIBC)
if(NOT CMAKE_SYSTEM_NAME STREQUAL "Linux" OR NOT CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64"
   OR NOT HAVE_GLIBC)
    message(FATAL_ERROR "corscope supports Linux on x86-64 with glibc, and this is "
                        "${CMAKE_SYSTEM_NAME} on ${CMAKE_SYSTEM_PROCESSOR} (glibc: ${HAVE_GLIBC}).")
endif()

option(CORSCOPE_CHECKED "Build with the unit tests, sanitizers and warnings as errors" OFF)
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
    add_compile_options(-Werror -O1 -fsanitize=address,undefined -fno-sanitize-recover=all)
    add_link_options(-fsanitize=address,undefined)
    # Its hash function shifts into the sign bit.
    set_source_files_properties(src/support/stb_ds.c PROPERTIES COMPILE_OPTIONS
                                -fno-sanitize=undefined)
endif()

set(MACHINE_FOLDER ${PROJECT_SOURCE_DIR}/src/agent/unwind/${CMAKE_SYSTEM_PROCESSOR})
include_directories(include src ${MACHINE_FOLDER})
find_package(Threads REQUIRED)

# What the agent shares with the CLI. It needs libc only.
file(GLOB COMMON_SOURCES CONFIGURE_DEPENDS src/base/*.c)
list(APPEND COMMON_SOURCES ${PROJECT_SOURCE_DIR}/src/recording/chunk.c
     ${PROJECT_SOURCE_DIR}/src/image/pe.c ${PROJECT_SOURCE_DIR}/src/image/metadata.c)

file(GLOB AGENT_SOURCES CONFIGURE_DEPENDS src/agent/*.c src/agent/collectors/*.c
     src/agent/naming/*.c src/agent/sampling/*.c src/agent/unwind/*.c ${MACHINE_FOLDER}/*.c)
list(REMOVE_ITEM AGENT_SOURCES ${PROJECT_SOURCE_DIR}/src/agent/factory.c)

file(GLOB CLI_SOURCES CONFIGURE_DEPENDS src/analysis/*.c src/cli/*.c src/export/*.c src/image/*.c
     src/recording/*.c src/support/*.c src/target/*.c)
list(REMOVE_ITEM CLI_SOURCES ${COMMON_SOURCES} ${PROJECT_SOURCE_DIR}/src/cli/main.c)

set(PAGE_SOURCE ${PROJECT_BINARY_DIR}/report_page.c)
file(GLOB WEB_FILES CONFIGURE_DEPENDS web/*)
add_custom_command(
    OUTPUT ${PAGE_SOURCE}
    COMMAND ${CMAKE_COMMAND} -DWEB=${PROJECT_SOURCE_DIR}/web -DOUTPUT=${PAGE_SOURCE}
            -P ${PROJECT_SOURCE_DIR}/cmake/embed_page.cmake
    DEPENDS ${WEB_FILES} cmake/embed_page.cmake)

find_library(ZLIB_ARCHIVE libz.a REQUIRED)
find_library(JANSSON_ARCHIVE libjansson.a REQUIRED)

add_library(common STATIC ${COMMON_SOURCES})
target_link_libraries(common PUBLIC Threads::Threads)

add_library(agent STATIC ${AGENT_SOURCES})
target_link_libraries(agent PUBLIC common ${CMAKE_DL_LIBS})

add_library(corscope_agent MODULE src/agent/factory.c)
target_link_libraries(corscope_agent PRIVATE agent)
# Signal handlers and threads outlive any dlclose().
target_link_options(corscope_agent PRIVATE LINKER:-z,nodelete,-z,defs)

add_library(cli STATIC ${CLI_SOURCES} ${PAGE_SOURCE})
target_link_libraries(cli PUBLIC common ${ZLIB_ARCHIVE} ${JANSSON_ARCHIVE} -l:libsupc++.a)

add_executable(corscope src/cli/main.c)
target_compile_definitions(corscope PRIVATE CORSCOPE_VERSION="${PROJECT_VERSION}")
target_link_libraries(corscope PRIVATE cli)

if(CORSCOPE_CHECKED)
    enable_testing()
    add_subdirectory(tests/unit)
endif()
