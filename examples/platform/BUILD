load("//tools:defs.bzl", "INTERNAL")

exports_files(
    [
        "Heron1.ini",
        "Kestrel2.ini",
    ],
    visibility = INTERNAL,
)
