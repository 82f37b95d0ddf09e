#include "cli/commands/output_name.h"

#include "cli/eventpipe/nettrace.h"
#include "cli/input/file_list.h"
#include "cli/support/memory.h"
#include "cli/support/message.h"
#include "cli/support/output.h"
#include "shared/base/path.h"

#include <ctype.h>
#include <strings.h>

/* Each list has a space after every extension. */
static const char other_formats[] =
    ".nettrace .netperf .gcdump .diagsession .vspx .etl .etlx .dmp .dump .core .coredump .mdmp "
    ".dtp .dtt .dmw .mlpd .jfr .hprof .prof .cpuprofile .heapprofile .heapsnapshot .trace .pftrace "
    ".perfetto-trace .perf .data .callgrind .cachegrind .gprof .pstats .otlp .pb .proto .protobuf "
    ".binpb .pcap .pcapng .binlog .evtx .sarif .svg .svgz .png .jpg .jpeg .gif .webp .avif .tiff "
    ".pdf .dot .graphml .dgml .csv .tsv .xls .xlsx .docx .pptx .md .markdown .xml .xhtml .mhtml "
    ".yaml .yml .toml .jsonl .ndjson .json5 .jsonc .bson .cbor .msgpack .avro .parquet .arrow "
    ".feather .sqlite .sqlite3 .ipynb .log .zip .gz .gzip .tgz .tar .xz .bz2 .zst .zstd .lzma .7z "
    ".nupkg .dll .exe .config .csproj .fsproj .vbproj .slnx .wasm ";
static const char no_formats[] = ".bin .dat .raw .rec .out .tmp .bak .old .new .run ";

/*
 * Our formats may be written to files with these extensions too, but the extension alone does not
 * select the format.
 */
static const char for_plain_text[] = ".txt .text .log ";
static const char for_pprof[] = ".gz .prof ";

static bool is_listed(const char *extension, const char *list)
{
    char *entry = xformat("%s ", extension);
    bool found = *extension && strcasestr(list, entry);
    free(entry);
    return found;
}

/*
 * Nearly every extension of two or three letters belongs to some format. One with a digit, such as
 * .v2, is more likely the user's own label.
 */
static bool names_another_format(const char *path)
{
    const char *extension = path_extension(path);
    size_t size = strlen(extension);
    bool is_short = size >= 3 && size <= 4 && isalpha((unsigned char)extension[1]) &&
                    isalpha((unsigned char)extension[2]);
    return is_listed(extension, other_formats) || (is_short && !is_listed(extension, no_formats));
}

/* Writing follows a symbolic link, so we check the name of its target too. */
static bool leads_to_recording(const char *path)
{
    char *target = realpath(path, NULL);
    bool found =
        path_names_recording_or_trace(path) || (target && path_names_recording_or_trace(target));
    free(target);
    return found;
}

bool output_name_suits_recording(const char *path)
{
    const char *extension = path_extension(path);
    const struct exporter *exporter = exporter_for_path(path, &(size_t){0});
    if (exporter)
        return output_name_suits_report(path, exporter);
    if (!names_another_format(path))
        return true;
    char *endings = exporter_endings();
    say("%s would not be a %s file. End the name in " RECORDING_EXTENSION
        ", or for a report as well in %s.%s",
        path, extension, endings,
        strcasecmp(extension, NETTRACE_EXTENSION) == 0 ? " `corscope events -o` saves a trace."
                                                       : "");
    free(endings);
    return false;
}

static bool fits(const char *path, const struct exporter *exporter)
{
    const char *extension = path_extension(path);
    const struct exporter *named = exporter_for_path(path, &(size_t){0});
    bool is_plain = exporter == &text_exporter || exporter == &folded_exporter;
    if (exporter == named || (is_plain && is_listed(extension, for_plain_text)) ||
        (exporter == &pprof_exporter && is_listed(extension, for_pprof)))
        return true;
    if (named == &json_exporter)
        return strcmp(path_extension(exporter->endings[0]), ".json") == 0;
    return !named && !names_another_format(path);
}

bool output_name_suits_report(const char *path, const struct exporter *exporter)
{
    if (leads_to_recording(path)) {
        say("%s is the name of a recording. Give the report another, such as app.html.", path);
    } else if (!exporter) {
        char *endings = exporter_endings();
        say("cannot tell the format from the name %s. End it in %s%s.", path, endings,
            names_another_format(path) ? "" : ", or give --format");
        free(endings);
    } else if (!fits(path, exporter)) {
        say("the name %s promises another format than %s. End it in %s, or change --format.", path,
            exporter->name, exporter->endings[0]);
    } else {
        return true;
    }
    return false;
}

bool output_name_suits_folder(const char *path)
{
    const char *extension = path_extension(path);
    if (path_is_folder(path) ||
        (!exporter_for_path(path, &(size_t){0}) &&
         (!is_listed(extension, other_formats) || is_listed(extension, ".core .data "))))
        return true;
    say("for a series, -o names a folder, and %s looks like a file. Add a slash to make it one; "
        "`corscope report` makes a report from the folder.",
        path);
    return false;
}

bool output_name_spares_inputs(const char *path, const char *const *inputs)
{
    for (size_t i = 0; i < arrlenu(inputs); i++) {
        if (is_same_file(path, inputs[i])) {
            say("-o would replace %s, which is read. Give the output another name.", inputs[i]);
            return false;
        }
    }
    return true;
}

bool output_name_spares_command(const char *path, struct span command)
{
    const char **words = NULL;
    char *copy = xcalloc(command.size + 1, 1);
    if (command.size)
        memcpy(copy, command.data, command.size);
    for (const char *word = copy; word < copy + command.size; word = strchr(word, 0) + 1) {
        arrput(words, word);
        if (strchr(word, '='))
            arrput(words, strchr(word, '=') + 1);
    }
    bool is_spared = output_name_spares_inputs(path, words);
    arrfree(words);
    free(copy);
    return is_spared;
}
