# Joins web/ into one page, and writes the parts before and after its data as C arrays.
# Run with -DWEB=<folder> -DOUTPUT=<file.c> -P.
file(READ "${WEB}/report.html" page)
string(REGEX MATCHALL "@@include [^@]+@@" includes "${page}")
foreach(include IN LISTS includes)
    string(REGEX REPLACE "@@include ([^@]+)@@" "\\1" name "${include}")
    file(READ "${WEB}/${name}" content)
    string(REPLACE "${include}" "${content}" page "${page}")
endforeach()

set(marker "@@data@@")
string(FIND "${page}" "${marker}" start)
string(LENGTH "${marker}" length)
math(EXPR end "${start} + ${length}")
string(SUBSTRING "${page}" 0 ${start} before_data)
string(SUBSTRING "${page}" ${end} -1 after_data)

file(WRITE "${OUTPUT}" "")
foreach(part before_data after_data)
    string(HEX "${${part}}" hex)
    string(REGEX REPLACE "(..)" "'\\\\x\\1'," bytes "${hex}")
    file(APPEND "${OUTPUT}" "const char report_page_${part}[] = {${bytes} 0};\n")
endforeach()
