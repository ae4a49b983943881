"""Targets."""

load("//tools:defs.bzl", "INTERNAL", "PUBLIC", "strake_cc_binary", "strake_cc_library", "strake_cc_test")

def targets():
    pass
