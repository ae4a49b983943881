load("//tools:defs.bzl", "INTERNAL")

exports_files(
    ["Kestrel2.ini"],
    visibility = INTERNAL,
)
