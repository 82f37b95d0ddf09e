# What `make install` and the packages put where.

# Launched programs load the agent from beside the program if it is there, so bin/ gets a link.
configure_file(cmake/corscope.pc.in corscope.pc @ONLY)
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/link)
file(CREATE_LINK ../lib/corscope/corscope ${PROJECT_BINARY_DIR}/link/corscope SYMBOLIC)
install(TARGETS corscope corscope_agent DESTINATION lib/corscope)
install(FILES ${PROJECT_BINARY_DIR}/link/corscope DESTINATION bin)
install(FILES ${PROJECT_BINARY_DIR}/corscope.pc DESTINATION lib/pkgconfig)
install(DIRECTORY include/corscope DESTINATION include)

# The manual and the completion scripts come from the program's own table of options.
function(install_output_of name folder)
    add_custom_command(TARGET corscope POST_BUILD COMMAND corscope ${ARGN} > ${name})
    install(FILES ${PROJECT_BINARY_DIR}/${name} DESTINATION share/${folder})
endfunction()
install_output_of(corscope.1 man/man1 manual)
install_output_of(corscope.bash bash-completion/completions completion bash)
install_output_of(_corscope zsh/site-functions completion zsh)
install_output_of(corscope.fish fish/vendor_completions.d completion fish)

# The libraries that are compiled in, each with the Debian package that has its licence.
string(REGEX MATCH "^[0-9]+" GCC_MAJOR ${CMAKE_C_COMPILER_VERSION})
set(LIBRARIES zlib jansson libedit ncurses libbsd libmd stb libsupc++)
set(THEIR_PACKAGES zlib1g-dev libjansson-dev libedit-dev libncurses-dev libbsd-dev libmd-dev
    libstb-dev libstdc++-${GCC_MAJOR}-dev)
set(LICENCES ${PROJECT_BINARY_DIR}/licences)
configure_file(LICENSE ${LICENCES}/copyright COPYONLY)
foreach(library package IN ZIP_LISTS LIBRARIES THEIR_PACKAGES)
    set(licence /usr/share/doc/${package}/copyright)
    if(EXISTS ${licence})
        configure_file(${licence} ${LICENCES}/third-party/${library}.txt COPYONLY)
    elseif(CORSCOPE_SYSROOT)
        message(FATAL_ERROR "The packages must carry the licence of ${library}, and there is no "
                            "${licence}. Build them with GCC on Debian or Ubuntu.")
    endif()
endforeach()
install(DIRECTORY ${LICENCES}/ docs DESTINATION share/doc/corscope)
install(FILES README.md CHANGELOG.md DESTINATION share/doc/corscope)
