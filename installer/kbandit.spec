# PyInstaller's description of the frozen app, for all three systems. Run by assemble.py.
import sys

from PyInstaller.utils.hooks import collect_data_files, collect_dynamic_libs, collect_submodules, copy_metadata

sys.path.append(SPECPATH)
import layout
import trimming

WINDOWS, MACOS = sys.platform == "win32", sys.platform == "darwin"

analysis = Analysis(
    [str(layout.INSTALLER / "launch.py")],
    # The kernels, and chardet's compiled parts, are imported in ways that PyInstaller cannot see.
    binaries=collect_dynamic_libs("kbandit.kernels", search_patterns=["*.so", "*.pyd"]),
    hiddenimports=[
        *collect_submodules("kbandit", lambda name: not name.startswith("kbandit.kernels."), on_error="raise"),
        *collect_submodules("chardet"),
    ],
    datas=[
        *collect_data_files("kbandit", excludes=["**/*.pyi"]),
        *collect_data_files("chardet"),
        *copy_metadata("kbandit"),
        *copy_metadata("duckdb"),  # it looks up its own version when imported
        (str(layout.NOTICES), "."),
    ],
    excludes=trimming.unused_modules(),
)
modules = PYZ(analysis.pure)


def executable(name, console):
    return EXE(
        modules,
        analysis.scripts,
        [("X utf8", None, "OPTION")],  # on Windows, redirected output would otherwise be in a legacy code page
        name=name,
        console=console,
        exclude_binaries=True,
        icon=str(layout.NATIVE_ICON) if WINDOWS or MACOS else None,
        argv_emulation=MACOS,  # Finder passes a double-clicked study as an event, not as an argument
    )


# A Windows program either has a console or has none, so the menu and the command line each get their own.
executables = [executable("kbandit", console=not MACOS)]
if WINDOWS:
    executables.append(executable("kbandit-window", console=False))
folder = COLLECT(*executables, trimming.trimmed(analysis.binaries + analysis.datas), name="kbandit")

if MACOS:
    import macos

    BUNDLE(
        folder,
        name="kbandit.app",
        icon=str(layout.NATIVE_ICON),
        bundle_identifier=macos.IDENTIFIER,
        version=layout.VERSION,
        info_plist=macos.PROPERTIES,
    )
