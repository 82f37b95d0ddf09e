# The target `packages`: a tarball, a .deb and a .NET tool, in the folder `packages`.
set(OLDEST_GLIBC 2.28)
set(PACKAGES ${PROJECT_BINARY_DIR}/../packages)

# The program must not be stripped later, apart from the agent inside it: the two would differ.
target_link_options(corscope PRIVATE -s)
target_link_options(corscope_agent PRIVATE LINKER:--strip-debug)

set(CPACK_GENERATOR TGZ DEB)
set(CPACK_PACKAGE_FILE_NAME corscope-${PROJECT_VERSION}-linux-x64)
set(CPACK_PACKAGE_CONTACT "The corscope project")
set(CPACK_PACKAGE_DESCRIPTION "Shows where a running .NET program spends its time and memory.")
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ
    GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_ARCHITECTURE amd64)
set(CPACK_DEBIAN_PACKAGE_DEPENDS "libc6 (>= ${OLDEST_GLIBC})")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS libcurl4)
include(CPack)

set(TOOL ${PROJECT_BINARY_DIR}/dotnet-tool)
set(TOOL_FILES ${TOOL}/tools/any/linux-x64)
configure_file(cmake/corscope.nuspec.in ${TOOL}/corscope.nuspec @ONLY)
configure_file(cmake/DotnetToolSettings.xml ${TOOL_FILES}/DotnetToolSettings.xml COPYONLY)

add_custom_target(packages
    COMMAND ${CMAKE_COMMAND} -E rm -rf ${PACKAGES}
    COMMAND ${CMAKE_CPACK_COMMAND} -B ${PACKAGES}
    COMMAND ${CMAKE_COMMAND} -E rm -rf ${PACKAGES}/_CPack_Packages
    COMMAND ${CMAKE_COMMAND} -E copy $<TARGET_FILE:corscope> ${PACKAGES}
    COMMAND ${CMAKE_COMMAND} -E copy $<TARGET_FILE:corscope> ${AGENT_FILE} ${TOOL_FILES}
    COMMAND ${CMAKE_COMMAND} -E copy_directory ${LICENCES} ${TOOL}/licences
    COMMAND ${CMAKE_COMMAND} -E chdir ${TOOL} ${CMAKE_COMMAND} -E tar cf
            ${PACKAGES}/corscope.${PROJECT_VERSION}.nupkg --format=zip
            corscope.nuspec licences tools
    DEPENDS corscope corscope_agent)
