"""Compiles the one-file programs in tests/programs/Single, when a test first asks for them."""
import fcntl
import json
import shutil

from harness import COMPILER, PROGRAMS, RUNTIMES, SOURCES, run

SDK = COMPILER.parents[2]
FSHARP_CORE = SDK / "FSharp" / "FSharp.Core.dll"
COMPILERS = {
    ".cs": [COMPILER, "-unsafe", "-nullable"],
    ".vb": [COMPILER.with_name("vbc.dll"), "-nostdlib", "-vbruntime*", '-define:_MYTYPE="Empty"'],
    ".fs": [SDK / "FSharp" / "fsc.dll", "--noframework", "--targetprofile:netcore"],
}
# Options for a program whose async methods have no state machines.
RUNTIME_ASYNC = {"flags": ["-features:runtime-async=on", "-nowarn:SYSLIB5007"], "against": 11}


def dotnet(runtime):
    """The `dotnet` of an installation that has this runtime alone."""
    return PROGRAMS / f"runtime{runtime}" / "dotnet"


def runtime_config(web):
    name = "Microsoft.AspNetCore.App" if web else "Microsoft.NETCore.App"
    return {
        "runtimeOptions": {
            "rollForward": "LatestMajor",
            "framework": {"name": name, "version": f"{RUNTIMES[0]}.0.0"},
            "configProperties": {"System.Globalization.Invariant": True},
        }
    }


def compiled(name, *flags, optimize=True, web=False, against=RUNTIMES[0]):
    """The assembly made from a file such as "Deep.cs". It runs on runtime `against` and later."""
    source = SOURCES / "Single" / name
    variant = "_".join([name, f"net{against}", "release" if optimize else "debug", *flags])
    variant = variant.replace(":", "_")  # The runtime takes one for the end of a path.
    assembly = PROGRAMS / "single" / variant.replace("/", "_") / f"{source.stem}.dll"
    assembly.parent.mkdir(parents=True, exist_ok=True)
    done = assembly.with_name("done")
    with open(assembly.with_name("lock"), "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if done.exists() and done.stat().st_mtime > source.stat().st_mtime:
            return assembly
        references = sorted(dotnet(against).with_name("ref").glob("*.dll"))
        if source.suffix == ".fs":
            references.append(shutil.copy(FSHARP_CORE, assembly.parent))
        dash = "--" if source.suffix == ".fs" else "-"
        common = ["nologo", "warnaserror+", "debug:portable", f"out:{assembly}"]
        common.append("optimize+" if optimize else "optimize-")
        command = ["dotnet", *COMPILERS[source.suffix], *(dash + flag for flag in common), *flags]
        command += [*(f"-r:{file}" for file in references), source]
        result = run(command, env={"LD_PRELOAD": "", "DOTNET_TieredPGO": "0"})
        assert result.returncode == 0, result.stdout + result.stderr
        assembly.with_suffix(".runtimeconfig.json").write_text(json.dumps(runtime_config(web)))
        done.touch()
    return assembly


def single(runtime, name, *arguments, flags=(), **options):
    """The command that runs such a program on a runtime."""
    return [dotnet(runtime), compiled(name, *flags, **options), *arguments]
