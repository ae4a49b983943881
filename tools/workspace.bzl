"""Strake's dependencies, for projects that use WORKSPACE instead of Bzlmod."""

load("//tools/third_party:library.bzl", "LIBRARIES", "library")
load("//tools/third_party:same_library.bzl", "same_library")
load("//tools/third_party:sdks.bzl", "sdks")

# Other names under which a project may have a library already.
_CUSTOMARY_NAMES = {
    "abseil-cpp": ["com_google_absl", "absl"],
    "cli11": ["com_github_cliutils_cli11"],
    "cpuinfo": ["org_pytorch_cpuinfo", "pytorch_cpuinfo"],
    "highway": ["com_google_highway", "hwy"],
    "nlohmann_json": ["com_github_nlohmann_json"],
    "re2": ["com_googlesource_code_re2", "com_google_re2"],
}

def strake_dependencies():
    """Defines the repositories that Strake needs and the project lacks.

    Call it after your own. Bazel fetches only those that your targets use.
    """
    for name in LIBRARIES:
        if native.existing_rule(name):
            continue
        theirs = [other for other in _CUSTOMARY_NAMES.get(name, []) if native.existing_rule(other)]
        if theirs:
            same_library(name = name, original = theirs[0])
        else:
            library(name)
    if not native.existing_rule("strake_sdks"):
        sdks(name = "strake_sdks")
