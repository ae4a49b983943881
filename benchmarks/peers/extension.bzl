"""@strake_peers: the heavy libraries that the benchmarks race under --config=peers.

Without that configuration its targets are empty, so that a query installs nothing.
"""

_BUILD = """\
load("@rules_cc//cc:defs.bzl", "cc_library")

package(default_visibility = ["//visibility:public"])

cc_library(
    name = "opencv",
    hdrs = glob(["opencv/**"], allow_empty = True),
    includes = ["opencv"],
    linkopts = [
        "'{prefix}/lib/libopencv_core.so'",
        "'{prefix}/lib/libopencv_imgproc.so'",
        "'-Wl,-rpath,{prefix}/lib'",
        "-Wl,--allow-shlib-undefined",
    ],
)

cc_library(
    name = "ggml",
    hdrs = glob(["ggml/ggml*.h"], allow_empty = True),
    includes = ["ggml"],
    linkopts = [
        "'{prefix}/ggml/lib/libggml-base.so'",
        "'{prefix}/ggml/lib/libggml-cpu.so'",
        "'-Wl,-rpath,{prefix}/ggml/lib'",
        "-Wl,--allow-shlib-undefined",
    ],
)

cc_library(
    name = "libyuv",
    hdrs = glob(["libyuv/**"], allow_empty = True),
    includes = ["libyuv"],
    linkopts = ["'{prefix}/usr/lib/x86_64-linux-gnu/libyuv.a'"],
)
"""

def _peers_impl(ctx):
    prefix = ""
    if ctx.getenv("STRAKE_PEERS"):
        for lock in [Label(":conda.lock"), Label(":debian.lock"), Label(":ggml.lock")]:
            ctx.watch(lock)
        result = ctx.execute([Label(":install.sh")], timeout = 3600)
        if result.return_code != 0:
            fail(result.stderr)
        prefix = result.stdout.strip()
        ctx.symlink(prefix + "/include/opencv5", "opencv")
        ctx.symlink(prefix + "/ggml/include", "ggml")
        ctx.symlink(prefix + "/usr/include", "libyuv")
    ctx.file("BUILD", _BUILD.format(prefix = prefix))

_peers = repository_rule(implementation = _peers_impl)

peers = module_extension(implementation = lambda _ctx: _peers(name = "strake_peers"))
