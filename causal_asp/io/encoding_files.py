"""The directory and the file names of the built-in ASP encodings."""

from pathlib import Path

_PACKAGE_DIRECTORY = Path(__file__).parents[1]
# A wheel has the encodings inside the package, and a checkout has them beside it.
ENCODINGS_DIRECTORY = _PACKAGE_DIRECTORY / "encodings"
if not ENCODINGS_DIRECTORY.is_dir():
    ENCODINGS_DIRECTORY = _PACKAGE_DIRECTORY.parent / "encodings"

# Paths relative to the directory. All but NOTATION_FILE omit the suffix `.lp`.
DEFINITION_FILES = ("graph", "intervention", "connection", "features", "knowledge", "statements")
FACETS_FILE = "generated/facets"
PATTERN_FILES = ("patterns", FACETS_FILE)
ENCODING_FILES = (*DEFINITION_FILES, "objective", *PATTERN_FILES)
NOTATION_FILE = "notation.lp"
