load("//tools:defs.bzl", "strake_cc_library")

# Each NAME.cl becomes the string strake::opencl::sources::NAME.
genrule(
    name = "embed",
    srcs = glob(["*.cl"]),
    outs = ["sources.h"],
    cmd = r"""(
        echo '#pragma once'
        echo 'namespace strake::opencl::sources {'
        for file in $(SRCS); do
            printf 'inline constexpr char %s[] = R"opencl(' "$$(basename "$$file" .cl)"
            cat "$$file"
            echo ')opencl";'
        done
        echo '}'
    ) > $@""",
)

strake_cc_library(
    name = "sources",
    hdrs = ["sources.h"],
    visibility = ["//backends/opencl:__pkg__"],
)
