"""The macOS bundle's properties, and its disk image."""

from pathlib import Path

from layout import FROZEN, NOTICES, WORK, download
from steps import emptied, run

IMAGE = download("macos", ".dmg")
IDENTIFIER = "org.kbandit.kbandit"
PROPERTIES = {
    "LSMinimumSystemVersion": "14.0",  # that of the wheels inside
    "NSHighResolutionCapable": True,
    "CFBundleDocumentTypes": [
        {
            "CFBundleTypeName": name,
            "CFBundleTypeExtensions": [extension],
            "CFBundleTypeRole": "Editor",
            "LSHandlerRank": rank,
        }
        for name, extension, rank in (("kbandit study", "kbandit", "Owner"), ("TOML file", "toml", "Alternate"))
    ],
}


def pack() -> list[Path]:
    contents = emptied(WORK / "dmg")
    run("ditto", FROZEN / "kbandit.app", contents / "kbandit.app")  # keeps the links and the signature intact
    run("ditto", NOTICES, contents)
    (contents / "Applications").symlink_to("/Applications")
    run("hdiutil", "create", "-ov", "-volname", "kbandit", "-format", "ULMO", "-srcfolder", contents, IMAGE)
    return [IMAGE]
