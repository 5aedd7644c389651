"""Reading of files, DataFrames and arrays into tables of typed columns."""
